"""Model-written ways to give a secret, and look-alikes that hold none. In a text, % stands for the secret."""

import pytest

from triage.intake.masking import Masker
from triage.projects.settings import ProjectSettings

mask = Masker(ProjectSettings()).text
PASSWORDS = ["Gl4cier#Fox9", "marmot77", "Autumn2031", "q7Zk2mWx"]
KEYS = ["q7Zk2mWxq7Zk2mWx", "9f86d081884c7d659a2feaa0c55ad015"]

ANY_PASSWORD = """
the password's %
pw=%
pass: %
user ines, pass: %
SMTP_PASS=%
PGPASSWORD=% psql -h db
dbPass = "%"
psql --password %
tool --db-password=% --verbose
mysqldump -u root -p% shop
sshpass -p % ssh db
redis-cli -h cache -a % ping
docker login -u ines -p %
curl -s --user ines:% https://x.example
<Password>%</Password>
<add key="password" value="%"/>
Server=db;Uid=app;Pwd=%;Database=shop
https://x.example/in?user=ines&password=%&next=home
CREATE USER app WITH PASSWORD '%';
ALTER USER app IDENTIFIED BY '%';
user.setPassword("%")
| password | % |
Password -> %
Password — %
password_confirmation: %
I've reset the password to % for now
My password has been changed to %.
Set my password to %, please
The password for my work laptop is %
the password to the safe is now %
The password I use is %
Router password (admin): %
The wifi key is %
My password is: %
my password should be %
username ines password %
pw % for the call
requirepass %
My login is ines / %
What was the password again? Oh, it's %
Use % as the password.
% is my new password
Das Kennwort für das WLAN ist %
Ich habe mein Passwort auf % geändert
Mon mot de passe c'est %
La contraseña del wifi es %
Cambié mi contraseña a %
A senha do banco é %
Мой пароль: %
新密码设置为%，记一下
パスワードは%です
비밀번호는 %입니다
"""

ODD_PASSWORD = """
What was the password again? Ah, %
I use % to unlock it
I was signing in as ines with % and it failed
The credentials are ines:% on staging
For the password, try %
I forgot my password, I think it might have been %
"""

ANY_KEY = """
APP_SECRET_VALUE=%
STRIPE_KEY=%
x-api-key: %
my API key for staging is %
Authorization: Token %
deploy --token %
Set-Cookie: sid=%; Path=/
Cookie: theme=dark; auth=%
https://x.example/maps?key=%&zoom=3
"""

HARMLESS = """
Lost password: can you help
Password: incorrect
Re: password: still not working
Change the password: https://x.example/account?step=2
password: see https://wiki.example/Page42x7
password: ${DB_PASSWORD}
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD=<your password>
password: ********
password = getpass.getpass("Password: ")
password = input()
password = form.cleaned_data["password1"]
password = settings.DB_PASSWORD
password = hashed_password
password = newPassword
password = sha256(raw).hexdigest()
connect(user=user, password=password)
password: SecretStr
change_password_form = AdminPasswordForm
check_password(password2, user)
refresh_token(old_token=old_token_value)
config["PASSWORD"] = defaults["PASSWORD"]
postgres://user:password@localhost/shop
password: string;
password: Vec<u8>
{"password": "required"}
{"password": "Enter your password"}
<input type="password" name="password2">
const token = await getAccessToken(user)
token = response.json()["access_token"]
secret = process.env.SESSION_SECRET
apiKey: config.openai.apiKey
secret: ingress-tls-2031
TOKEN_URL=https://x.example/oauth2/token
password_file: /run/secrets/db1
PASSWORD_RESET_TIMEOUT=3600
PWD=/srv/app2
pwd: C:\\Users\\ines\\app2
pwd is ~/src/v2
private key: ~/.ssh/id_ed25519
My password manager is 1Password
1Password is my password manager
My password for Office365 expired
The password is 12 characters long
The password is 16-character minimum
The password is case-sensitive
The password is SHA256-hashed
Hash the password with Argon2id
I changed my password on 2031-03-04
Last password change: 2031-03-04
Send the password to ines42@mail.example
Send the password to admin2
Password reset fails with error 0x8007052E
The password bug is fixed in commit 3f9a2c71b
My boarding pass is BA2490
Season pass: 2031
Did you pass AZ-900?
Pass the --password option to the tool
docker run -u 1000:1000 -p 8080:80 mysql
My login is ines1987
The token count for chatcmpl-9Xk2LmQ7rT4vB8nZ1aC5 was high
Login failed, request id 9Xk2LmQ7rT4v
Cookie: chocolate chip
The PIN code is 560001
Read sk-telecom-annual-report-2031-summary
It begins with -----BEGIN RSA PRIVATE KEY----- and ends with -----END RSA PRIVATE KEY-----
postgres://app:${PASSWORD}@db.example/shop
My order number is 4111111111111111
密码是什么？我忘了
"""


@pytest.mark.parametrize(
    ("texts", "secrets"), [(ANY_PASSWORD, PASSWORDS), (ODD_PASSWORD, PASSWORDS[::3]), (ANY_KEY, KEYS)]
)
def test_the_secret_goes_and_the_words_around_it_stay(texts, secrets):
    pairs = [(text, secret) for text in texts.strip().splitlines() for secret in secrets]
    masked = {text.replace("%", secret): text.replace("%", "[secret]") for text, secret in pairs}
    assert {text: mask(text) for text in masked if mask(text) != masked[text]} == {}
    assert [text for text in masked.values() if mask(text) != text] == []


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=%",
        "<password>%</password>",
        "tool --password=%",
        "curl -u ines:% x.example",
        "username: ines\npassword: %\nport: 5",
        '{"pass": "%"}',
    ],
)
def test_a_plain_word_goes_where_it_can_only_be_the_password(text):
    assert mask(text.replace("%", "swordfish")) == text.replace("%", "[secret]")


@pytest.mark.parametrize(
    "secret", ["482913", "P@ssword", "$ecret123", "blue.horse.42", "CorrectHorseBattery", "red-fox-eats-figs"]
)
def test_passwords_come_in_many_shapes(secret):
    assert mask(f"My password is {secret}, remember it") == "My password is [secret], remember it"


def test_look_alikes_stay_as_they_are():
    assert {text: mask(text) for text in HARMLESS.strip().splitlines() if mask(text) != text} == {}


def test_a_private_key_that_was_cut_short_goes_and_the_words_after_it_stay():
    start = f"{'-' * 5}BEGIN PRIVATE KEY{'-' * 5}"
    assert mask(f"{start}\n{'MIIEv0' * 10}\n{'aB3+' * 8}\nI live in Ghent") == "[secret]\nI live in Ghent"
