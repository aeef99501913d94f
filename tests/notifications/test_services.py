"""Each service gets the body that it needs, and each failure is told apart. The tokens are made up."""

import json
import logging
import subprocess
import sys

import pytest
from django.urls import reverse
from django.utils import timezone

from evals.errors import Refused
from tests.support.ports import free_port
from triage.jobs import leases
from triage.jobs.sweeper import drain
from triage.notifications import failures
from triage.notifications.addresses import service_of
from triage.notifications.delivery import Deliver, post, state_of
from triage.operations.configuring import configure
from triage.projects.members import instance_owner
from triage.reports.digest import Slack

LINK = "http://127.0.0.1:8000/p/default/cases/?week=2026-W21&cause=below_cutoff"
TEXT = f"*R&amp;D: news*\nSee <{LINK}|3 cases>."
DISCORD = "https://discord.com/api/webhooks/123456/secret-TOKEN_1"
FEISHU = "https://open.feishu.cn/open-apis/bot/v2/hook/secret-1"
LARK = "https://open.larksuite.com/open-apis/bot/v2/hook/secret-1"
INVOKE = "workflows/abc123/triggers/manual/paths/invoke?api-version={}"
INVOKE += "&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=secret"
TEAMS = f"https://prod-1.westus.logic.azure.com:443/{INVOKE.format('2016-06-01')}"
POWER = f"https://default1.2a.environment.api.powerplatform.com:443/powerautomate/automations/direct/{INVOKE.format(1)}"
SLACK = "slack://T1/B2/secret3"
BY_APPRISE = [DISCORD, FEISHU, "lark://secret-1", TEAMS, SLACK]


def use(project, url):
    configure(project=project, changes={"webhook_url": url})


def deliver(project, text=TEXT):
    """The job, if it is left after every try."""
    Deliver("A message", text).enqueue(project)
    for _ in range(leases.MOST_FAILURES):
        project.jobs.update(due=timezone.now())
        drain(project)
    return project.jobs.first()


def of_feishu(body):
    assert body["msg_type"] == "interactive"
    return body["card"]["elements"][0]["text"]["content"]


def of_teams(body):
    [card] = body["attachments"]
    assert (body["type"], card["contentType"]) == ("message", "application/vnd.microsoft.card.adaptive")
    return card["content"]["body"][-1]["text"]


@pytest.mark.parametrize(
    ("url", "bound_for", "words_of"),
    [
        (DISCORD, DISCORD, lambda body: body["content"]),
        (
            f"{DISCORD.replace('//', '//ptb.')}?wait=true&thread_id=7",
            f"{DISCORD}?thread_id=7",
            lambda body: body["embeds"][0]["description"],
        ),
        ("discord://123456/secret-TOKEN_1", DISCORD, lambda body: body["content"]),
        (FEISHU, FEISHU, of_feishu),
        ("feishu://secret-1", f"{FEISHU}/", of_feishu),
        (LARK, LARK, of_feishu),
        ("lark://secret-1", LARK, of_feishu),
        (TEAMS, TEAMS, of_teams),
        (POWER, POWER, of_teams),
    ],
)
def test_a_service_gets_its_own_body_at_its_own_address(project, webhook, url, bound_for, words_of):
    use(project, url)
    assert deliver(project) is None
    [body] = webhook.bodies
    assert webhook.urls == [bound_for]
    assert words_of(body).endswith(f"See [3 cases]({LINK}).")
    assert "R&D: news" in json.dumps(body)


def test_slack_through_apprise_keeps_the_link(project, webhook):
    use(project, SLACK)
    assert deliver(project) is None
    assert webhook.urls == ["https://hooks.slack.com/services/T1/B2/secret3"]
    assert webhook.bodies[0]["attachments"][0]["text"].replace("&amp;", "&") == f"See <{LINK}|3 cases>."


@pytest.mark.parametrize("url", ["json://{}/secret", "apprise://{}/secret?method=json"])
def test_a_relay_gets_the_link(project, webhook, url):
    use(project, url.format(webhook.place))
    assert deliver(project) is None
    assert LINK in json.dumps(webhook.bodies)


def test_any_other_web_address_gets_the_released_body(project, webhook):
    use(project, webhook.url)
    assert deliver(project) is None
    assert webhook.bodies == [{"text": TEXT}]
    for url in [
        "https://hooks.slack.com/services/T1/B2/secret3",
        f"{DISCORD}/slack",
        "https://chat.example.com/hooks/secret?next=discord.com/api/webhooks/1/a",
        "https://flows.example.com/workflows/abc/triggers/manual/paths/invoke?sig=1",
    ]:
        assert service_of(url) is None


def test_an_email_has_a_subject_and_its_link(project, mail):
    use(project, mail.url)
    assert deliver(project) is None
    [sent] = mail.mails
    assert (sent["Subject"], sent["To"]) == ("R&D: news", "team@example.com")
    assert sent.get_content().strip() == f"See 3 cases ( {LINK} )."


@pytest.mark.parametrize("url", BY_APPRISE)
def test_a_title_or_a_name_pings_nobody_and_forges_no_link(project, webhook, url):
    tricks = [
        "@everyone",
        "<!channel>",
        "<@1>",
        "<at id=all>",
        "<at>Ada</at>",
        "[a](http://b.test)",
        "&lt;at",
    ]
    use(project, url)
    deliver(project, f"{Slack().bold(' '.join(tricks))}\n{Slack().link(' '.join(tricks), '/')}")
    sent = json.dumps(webhook.bodies[0], ensure_ascii=False)
    assert [trick for trick in tricks if trick in sent] == []


def test_a_long_message_is_split_for_discord_and_not_repeated_if_half_fails(project, webhook):
    use(project, DISCORD)
    long = "*Long*\n" + "\n".join(f"- <{LINK}|pile {number}>" for number in range(30))
    assert deliver(project, long) is None
    parts = [body["content"] for body in webhook.bodies]
    assert max(map(len, parts)) <= 2000
    assert sum(part.count(f"]({LINK})") for part in parts) == 30

    webhook.statuses, webhook.status = [200], 503
    assert "only a part" in deliver(project, long).error
    assert len(webhook.bodies) == len(parts) + 1


@pytest.mark.parametrize(
    ("url", "status", "tries"),
    [(url, *outcome) for url in BY_APPRISE for outcome in [(404, 5), ("hangs up", 1)]]
    + [(TEAMS, 302, 5), (DISCORD, 504, 1), (FEISHU, "late", 1)],
)
def test_only_what_was_surely_not_taken_is_sent_again(
    project, webhook, monkeypatch, caplog, url, status, tries
):
    monkeypatch.setattr(failures, "TIMEOUT", 0.1 if status == "late" else 15)
    caplog.set_level(logging.INFO)
    use(project, url)
    webhook.status = status
    job = deliver(project)
    assert (job.state, len(webhook.urls)) == ("failed", tries)
    assert ("may have taken" in job.error) == (tries == 1)
    assert state_of(project).is_failing
    assert "secret" not in f"{job.error} {state_of(project).failure} {caplog.text}"


def test_being_told_to_wait_an_hour_holds_up_no_worker(project, webhook):
    use(project, DISCORD)
    webhook.status = 429
    with pytest.raises(Refused, match="answered 429"):
        post(project, "A message", TEXT)


@pytest.mark.parametrize(
    "url", ["json://127.0.0.1:{}/", "mailto://127.0.0.1:{}?from=a@example.com&to=b@example.com"]
)
def test_a_message_that_found_nobody_listening_is_tried_again(project, url):
    use(project, url.format(free_port()))
    job = deliver(project)
    assert (job.failures, "could not be reached" in job.error) == (leases.MOST_FAILURES, True)


@pytest.mark.parametrize("url", [FEISHU, "lark://secret-1"])
def test_an_error_under_a_200_from_feishu_is_a_failure(project, webhook, url):
    use(project, url)
    webhook.reply = {"code": 19024, "msg": "Key Words Not Found in secret-1"}
    assert "code 19024" in deliver(project).error
    assert "secret" not in state_of(project).failure


@pytest.mark.parametrize(
    ("reply", "is_error"),
    [
        ({"code": 9499, "msg": "Bad Request"}, True),
        ({"errcode": 40008, "errmsg": "invalid message type"}, True),
        ({"ok": False}, True),
        ({"code": 0, "msg": "success"}, False),
        ({"code": 200, "msg": "queued"}, False),
        ({"code": 10000, "msg": "OK"}, False),
        ({"errcode": 0}, False),
        ([1], False),
    ],
)
def test_an_error_under_a_200_from_any_webhook_is_shown_and_not_sent_again(project, webhook, reply, is_error):
    use(project, webhook.url)
    webhook.reply = reply
    deliver(project)
    assert (len(webhook.bodies), state_of(project).is_failing) == (1, is_error)


@pytest.mark.parametrize(
    ("replies", "mails", "tries", "reason"),
    [
        ({"AUTH": "535 No, secret is wrong"}, 0, 5, "user name or password"),
        ({"RCPT": "550 Who?"}, 0, 5, "refused the recipients"),
        ({"MAIL": "451 Later"}, 0, 5, "answered 451"),
        ({".": None}, 1, 1, "may have taken"),
        ({"RCPT TO:<TWO": "550 Who?"}, 1, 1, "some of its recipients"),
    ],
)
def test_a_mail_that_anyone_may_have_got_is_not_sent_again(project, mail, replies, mails, tries, reason):
    use(project, f"{mail.url},two@example.com")
    mail.replies = replies
    job = deliver(project)
    assert (len(mail.mails), job.failures) == (mails, tries)
    assert reason in job.error
    assert "secret" not in job.error


@pytest.mark.parametrize(
    "url",
    [
        *["syslog://secret", "dbus://secret", "gnome://secret", "windows://secret", "file:///secret"],
        *["secret", "https://", "http://[secret", "https://example.com:secret/", "https://a.test/\nsecret"],
        *["slack://secret", "discord://secret", "mailto://secret", TEAMS.partition("?")[0]],
        f"{SLACK}?template=secret.json",
        f"{SLACK}?to=a;%54emplate=secret.json",
        f"{TEAMS}&template=secret.json",
        "mailtos://a:secret@example.com?pgp=sign&pgpprv=secret.asc",
        "json://127.0.0.1/secret?retry=3",
    ],
)
def test_a_url_that_cannot_work_or_acts_on_the_server_is_refused_and_not_quoted(project, caplog, url):
    with pytest.raises(Refused) as refusal:
        use(project, url)
    assert "secret" not in f"{refusal.value} {caplog.text}"
    project.refresh_from_db()
    assert project.stored_settings == {}


def test_a_stored_url_is_checked_again_before_anything_is_sent(project):
    project.settings = project.settings.model_copy(update={"webhook_url": "syslog://"})
    with pytest.raises(Refused, match="Apprise URL that starts with"):
        post(project, "A message", TEXT)


def test_an_admin_sends_a_test_and_sees_the_last_failure_but_never_the_url(
    project, admin, viewer, signed_in, webhook
):
    page, client = reverse("operations:settings", args=["default"]), signed_in(admin)
    form = {name: value for name, value in project.settings if value is not False} | {"test": "1"}
    assert "Send a test" not in client.get(page).text
    assert "no channel to test" in client.post(page, form, follow=True).text
    use(project, webhook.url)

    webhook.status = 404
    failed = client.post(page, form, follow=True).text
    assert "A test failed. The channel answered 404." in failed
    assert "answered 404" in client.get(reverse("notifications:inbox", args=["default"])).text
    assert "answered 404" not in signed_in(viewer).get(page).text

    webhook.status = 200
    passed = client.post(page, form, follow=True).text
    assert "The channel took the test." in passed
    assert "answered 404" in passed
    assert "answered 404" not in client.get(reverse("notifications:inbox", args=["default"])).text
    assert "a test from badcase" in webhook.texts[-1]
    assert webhook.place not in failed + passed + str(list(project.acts.values()))
    assert project.acts.filter(kind="sent a test message", member=admin).count() == 2

    owner = signed_in(instance_owner())
    assert "answered 404" not in owner.post(page, form | {"webhook_url": DISCORD}, follow=True).text
    assert webhook.urls == [DISCORD]


def test_starting_does_not_import_apprise(tmp_path):
    code = (
        "import django, sys; django.setup(); import triage.site.urls, triage.site.context,"
        "triage.cli.reports, triage.notifications.tasks; sys.exit('apprise' in sys.modules)"
    )
    variables = {"DJANGO_SETTINGS_MODULE": "triage.site.settings", "BADCASE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=variables, check=True, timeout=60)
