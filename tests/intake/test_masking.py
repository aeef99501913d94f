"""The secrets are made up, and put together here so that no scanner takes them for real."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from tests.support.events import at, message, send
from tests.support.files import json_lines
from tests.support.remains import tables_with
from tests.support.traces import exchange, post, said
from triage.intake.masking import Masker
from triage.intake.models import Message
from triage.projects.projects import change_settings
from triage.projects.settings import ProjectSettings

BODY = "a1B2c3D4" * 5
KEY, CARD = f"sk-proj-{BODY}", "4242 4242 4242 4242"
DEFAULT = Masker(ProjectSettings())
EVERYTHING = Masker(ProjectSettings(mask_emails=True, mask_phones=True))
DASHES = "-" * 5
PEM = f"RSA PRIVATE KEY{DASHES}"


@pytest.mark.parametrize(
    "secret",
    [
        KEY,
        f"sk-ant-api03-{BODY}_x-y",
        f"sk_live_{BODY}",
        f"ghp_{BODY}",
        f"github_pat_{BODY}",
        f"glpat-{BODY[:20]}",
        f"xoxb-1234-{BODY}",
        f"xoxb-{BODY[:10]}",
        f"hf_{BODY}",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ASIA" + "IOSFODNN7EXAMPLE",
        f"AIza{BODY[:35]}",
        f"ya29.{BODY}",
        f"SG.{BODY}.{BODY}",
        f"bc_{BODY}-_x",
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        f"{DASHES}BEGIN {PEM}\nDEK-Info: AES-128\n{BODY}+/=\n{DASHES}END {PEM}",
    ],
    ids=lambda secret: secret[:6],
)
def test_a_key_is_known_by_its_shape(secret):
    assert DEFAULT.text(f"Use {secret}, please. 密钥{secret}。") == "Use [secret], please. 密钥[secret]。"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("My password is hunter2.", "My password is [secret]."),
        ("my password for gmail is Tr0ub4dor&3", "my password for gmail is [secret]"),
        ("My PIN is 4821.", "My PIN is [secret]."),
        ('The passphrase is "correct horse battery"', 'The passphrase is "[secret]"'),
        ('{"db_password": "opensesame", "port": 5}', '{"db_password": "[secret]", "port": 5}'),
        ("我的密码是abc12345，别忘了", "我的密码是[secret]，别忘了"),
        (f"export SERVICE_API_KEY={BODY}", "export SERVICE_API_KEY=[secret]"),
        (f"AWS_SECRET_ACCESS_KEY = {BODY}/+x", "AWS_SECRET_ACCESS_KEY = [secret]"),
        (f"Authorization: Bearer {BODY}", "Authorization: Bearer [secret]"),
        ("my password is “hunter22”", "my password is “[secret]”"),
        ("密码是「芝麻开门」", "密码是「[secret]」"),
        ("**Password:** hunter22, **pwd**: hunter22", "**Password:** [secret], **pwd**: [secret]"),
        ("password:\nhunter22", "password:\n[secret]"),
        ("secret:\r\n  password:\thunter22", "secret:\r\n  password:\t[secret]"),
        ("password for gmail: hunter2", "password for gmail: [secret]"),
        ("password: Pässw0rd123 or so", "password: [secret] or so"),
        (r"{\"password\": \"hunter22\"}", r"{\"password\": \"[secret]\"}"),
        (r'{"pwd": "", "password": "it\"s Al' + "'s\"}", '{"pwd": "", "password": "[secret]"}'),
        ("'password' => 'hunter22'", "'password' => '[secret]'"),
        (f'"token": "Bearer {BODY}"', '"token": "Bearer [secret]"'),
        pytest.param(f"token={BODY * 20}.", "token=[secret].", id="long"),
        ("4111.1111.1111.1111 or 3782.822463.10005.", "[card number] or [card number]."),
        ("4111  1111  1111  1111, 4111 - 1111 - 1111 - 1111", "[card number], [card number]"),
        (f"{CARD} 3rd try", "[card number] 3rd try"),
        ("postgres://app:p@ss@db.example/x", "postgres://app:[secret]@db.example/x"),
        (f"Card {CARD}, thanks", "Card [card number], thanks"),
        ("5555-5555-5555-4444 or 378282246310005.", "[card number] or [card number]."),
        ("Amex 3782 822463 10005", "Amex [card number]"),
        ("4111111111111111 12 27 123", "[card number] 12 27 123"),
        ("No 2 4111111111111111 4012888888881881", "No 2 [card number] [card number]"),
        ("卡号６２００００００００００００05", "卡号[card number]"),
    ],
)
def test_secrets_and_cards_are_masked_in_place(text, masked):
    assert DEFAULT.text(text) == masked
    assert DEFAULT.text(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "My password is wrong. The password was reset!",
        "The secret is butter, and a token: 12 of them",
        "It asks for my password:\nNothing happens",
        "At 4242.4242 4242.4242",
        "I am the bearer of bad news",
        "Order 4242 4242 4242 4241 came at 1777885200000",
        "It is 0.4242424242424242, id 550e8400-e29b-41d4-a716-446655440000",
        "Count 4 2 4 2 4 2 4 2 4 2 4 2 4 2 4 2",
        "sk-learn-is-a-nickname-for-a-library and task-1234567890123456789012345",
        "https://example.com:8080/a@b",
        "Write to maya@example.com or call +33 6 12 34 56 78",
    ],
)
def test_ordinary_text_stays_by_default(text):
    assert DEFAULT.text(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to maya.k+x@mail.example.co.uk.", "Write to [e-mail]."),
        ("邮箱maya@example.com。", "邮箱[e-mail]。"),
        ("+33 6 12 34 56 78, (415) 555-0134, 415-555-0134", "[phone], [phone], [phone]"),
        ("电话13800138000，或 020 7946 0958", "电话[phone]，或 [phone]"),
        *(
            (text, text)
            for text in ["On 2026-04-13 09:00, or 03.04.2026 10:30", "1,250,000 at 192.168.100.200"]
        ),
    ],
)
def test_addresses_and_phone_numbers_are_masked_on_request(text, masked):
    assert EVERYTHING.text(text) == masked


@pytest.mark.parametrize(
    "unit",
    [
        *("4", "4242 ", "4242.", "4242  ", "sk-", "eyJ", "a@", "a.", "://a:", "+1 "),
        *("password ", "token:", "pwd=1", "pwd:“", "token:\\", "pwd for ", "token:\n"),
        *("curl -u ", "Cookie: a=", "pass_", "pw:a.", "pwd=a(", "password is a-"),
    ],
)
def test_a_long_run_of_near_misses_ends(unit):
    assert EVERYTHING.text(unit * 20_000 + "4x\n, " + CARD).endswith("[card number]")


@pytest.mark.parametrize(
    ("metadata", "masked"),
    [
        ({"password": 123456}, {"password": "[secret]"}),
        ({"headers": {"Authorization": ["Basic abc"]}}, {"headers": {"Authorization": ["[secret]"]}}),
        ({"cookie": {"sid": "abc"}}, {"cookie": {"sid": "[secret]"}}),
        ({"paid": 4111111111111111.0}, {"paid": "[card number]"}),
        ({"order_id": 4111111111111111, "chatId": "4111111111111111", "ids": ["4111111111111111"]}, None),
        ({"pwd": "/srv/app", "eos_token": "</s>", "token": "hello", "pass": 2}, None),
        ({"access_token": "q7Zk2mWx", "db_pw": "marmot"}, {"access_token": "[secret]", "db_pw": "[secret]"}),
        ({"has_password": True, "secret": None, "time_to_first_token": 0.3, "n": float("inf")}, None),
    ],
)
def test_metadata_is_masked_whatever_its_type(metadata, masked):
    assert DEFAULT.record({"metadata": metadata}) == {"metadata": masked or metadata}


@given(
    st.recursive(
        st.none() | st.integers() | st.text(),
        lambda inner: (
            st.lists(inner) | st.dictionaries(st.sampled_from(["text", "results", "metadata", "id"]), inner)
        ),
        max_leaves=6,
    )
)
def test_a_malformed_record_is_left_for_the_parser(record):
    assert type(DEFAULT.record(record)) is type(record)


def every_field(secret):
    text, owner = f"It is {secret}", {"user": "ines", "time": at()}
    return [
        message("c", "user", text, metadata={"notes": [text], "apiKey": "plain", "plan": "pro"}, **owner),
        message("c", "assistant", text, time=at(0, 2)),
        {
            "type": "recall",
            "conversation": "c",
            "query": text,
            "error": text,
            "results": [text, {"text": text}],
        },
        {"type": "feedback", "conversation": "c", "rating": "down", "comment": text, "expected": text},
        {"type": "write", "op": "add", "text": text, "reason": text, **owner},
        {"type": "snapshot", "complete": True, "memories": [{"id": "m", "text": text}], **owner},
    ]


def test_no_field_stores_a_secret_and_sending_again_changes_nothing(project):
    events = [*every_field(f"{KEY} {CARD}"), message("c", "user", 4111111111111111)]
    assert send(project, events).accepted == send(project, events).duplicates == len(events)
    assert project.cases.count() == 1
    assert not tables_with(BODY, CARD, "4111111111111111")
    first = Message.objects.order_by("pk").first()
    assert first.metadata == {"notes": ["It is [secret] [card number]"], "apiKey": "[secret]", "plan": "pro"}
    assert not first.trimmed


def test_masking_follows_the_settings(project):
    change_settings(project=project, changes={"mask_secrets": False, "mask_emails": True})
    send(project, every_field(f"{CARD} ines@example.com"))
    assert "Message" in tables_with(CARD)
    assert not tables_with("ines@example.com")


def test_spans_are_masked_before_they_are_kept_and_their_histories_still_match(project, with_token):
    talk = [f"My key is {KEY}", f"I will not repeat {KEY}", "Thanks", "You are welcome"]
    post(with_token(), exchange("t1", talk[:1], talk[1], found=[f"Has the key {KEY}"]))
    post(with_token(), exchange("t2", talk[:3], talk[3], start=10))
    assert said(project) == {"s1": [text.replace(KEY, "[secret]") for text in talk]}
    assert not tables_with(BODY)


def test_a_preview_shows_what_would_be_stored(admin, signed_in):
    file = SimpleUploadedFile("week", json_lines(every_field(KEY)).encode())
    page = signed_in(admin).post("/p/default/data/", {"file": file}, follow=True)
    assert "It is [secret]" in page.text
    assert BODY not in page.text
