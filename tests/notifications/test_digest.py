from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import httpx
import pytest
from django.urls import reverse
from django.utils import timezone

from tests.support.events import at, message, send, story, work
from tests.support.ports import free_port
from tests.support.services import until
from tests.support.verdicts import judge
from triage.jobs import leases
from triage.jobs.sweeper import drain
from triage.notifications import delivery as sending
from triage.notifications import failures
from triage.notifications.announcing import request_digests
from triage.operations.configuring import configure
from triage.reports.digest import Markdown, digest_of

LEAK = [
    {
        "type": "recall",
        "conversation": "leak",
        "user": "ines",
        "results": [{"text": "Has twins", "user": "jo"}],
    },
    message("leak", "assistant", "How are the twins?", time=at(15)),
]


def test_the_digest_has_counts_and_links_but_no_users_text(project, reviewer):
    send(project, [*story("ines", tenant="acme"), *LEAK])
    case = project.cases.get(urgent=False)
    judge(case, reviewer, note="vegetarian")
    text = digest_of(project, case.week, Markdown())
    assert "In the one case reviewed, the memory ranked below the cut-off." in text
    assert "/p/default/cases/?week=2026-W21&cause=below_cutoff): 1 confirmed, 1 user" in text
    assert "/health/?until=2026-05-24): Memories leak between users" in text
    assert not [word for word in ["vegetarian", "twins", "ines", "acme", "steak"] if word in text]


def test_the_digest_goes_once_a_week_from_monday_morning_in_the_projects_zone(project, reviewer, webhook):
    send(project, story())
    judge(project.cases.get(), reviewer)
    project.causes.filter(key="below_cutoff").update(title="Ping <!channel>")
    configure(project=project, changes={"webhook_url": webhook.url, "time_zone": "Asia/Tokyo"})
    sent = []
    for moment in [
        "2026-05-24T23:59",
        "2026-05-25T00:00",
        "2026-05-25T00:01",
        "2026-05-29T12:00",
        "2026-06-02T00:00",
    ]:
        request_digests(datetime.fromisoformat(moment).replace(tzinfo=UTC))
        work(project)
        sent.append(len(webhook.texts))
    assert sent == [0, 1, 1, 1, 2]
    assert "the week of 18 May 2026" in webhook.texts[0]
    assert "Ping &lt;!channel&gt;" in webhook.texts[0]


def test_a_leak_is_sent_at_once_and_once_even_if_the_webhook_is_down_at_first(project, webhook):
    configure(project=project, changes={"webhook_url": webhook.url})
    webhook.status = 503
    send(project, LEAK, harvest=False)
    drain(project)
    assert "answered 503" in project.jobs.get().error
    assert "secret" not in project.jobs.get().error

    webhook.status = 200
    project.jobs.update(due=timezone.now())
    send(project, [message("leak", "user", "What twins?", time=at(15, 5))])
    [text] = webhook.texts
    assert f"/p/default/cases/{project.cases.get().pk}/" in text
    assert "twins" not in text


def ask_for(what, project):
    if what == "digest":
        request_digests(datetime(2026, 5, 26, tzinfo=UTC))
    else:
        send(project, LEAK, harvest=False)


def try_every_time(project):
    for _ in range(leases.MOST_FAILURES):
        project.jobs.update(due=timezone.now())
        drain(project)


@pytest.mark.parametrize("what", ["digest", "alert"])
@pytest.mark.parametrize("answer", ["late", "hangs up", 504])
def test_a_message_that_may_have_been_taken_is_shown_as_failed_and_never_sent_again(
    project, admin, signed_in, webhook, monkeypatch, what, answer
):
    monkeypatch.setattr(failures, "TIMEOUT", httpx.Timeout(15, read=0.1) if answer == "late" else 15)
    configure(project=project, changes={"webhook_url": webhook.url})
    webhook.status = answer
    ask_for(what, project)
    try_every_time(project)
    assert len(until(lambda: webhook.texts)) == 1
    job, client = project.jobs.get(state="failed"), signed_in(admin)
    page = client.get(reverse("jobs:status", args=["default"])).text
    assert "but may have taken the message" in page
    assert "secret" not in job.error

    webhook.status = 200
    client.post(reverse("jobs:retry", args=["default", job.pk]))
    ask_for(what, project)
    send(project, [message("leak", "user", "What twins?", time=at(15, 5))])
    assert (len(webhook.texts), project.jobs.count()) == (1, 0)


def test_a_message_whose_worker_died_while_posting_is_not_sent_again(project, webhook, monkeypatch):
    def post_and_die(*arguments):
        post(*arguments)
        raise SystemExit

    configure(project=project, changes={"webhook_url": webhook.url})
    post = sending.post
    ask_for("digest", project)
    monkeypatch.setattr(sending, "post", post_and_die)
    with pytest.raises(SystemExit):
        drain(project)
    monkeypatch.undo()
    try_every_time(project)
    assert len(webhook.texts) == 1
    assert "stopped while posting" in project.jobs.get(state="failed").error


def test_a_message_that_found_nobody_listening_is_sent_later(project, webhook):
    configure(project=project, changes={"webhook_url": f"http://127.0.0.1:{free_port()}/"})
    ask_for("digest", project)
    drain(project)
    assert "could not be reached" in project.jobs.get().error
    configure(project=project, changes={"webhook_url": webhook.url})
    try_every_time(project)
    assert (len(webhook.texts), project.jobs.count()) == (1, 0)


def test_a_real_beat_sends_the_digest_once(instance, webhook):
    zones = {name: timezone.now().astimezone(ZoneInfo(name)) for name in ["UTC", "Etc/GMT+12", "Etc/GMT-12"]}
    zone = next(name for name, now in zones.items() if now.weekday() > 0 or now.hour >= 9)
    instance.run("project", "set", f"webhook_url={webhook.url}", f"time_zone={zone}")
    instance.serve()
    until(lambda: webhook.texts)
    until(lambda: instance.json("status")["jobs"]["pending"] == 0)
    assert "No memory fault is confirmed yet." in instance.run("digest").stdout
    assert len(webhook.texts) == 1
