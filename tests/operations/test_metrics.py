import re
from pathlib import Path

import yaml
from django.db import connection
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families

from tests.support.events import send, story
from triage.jobs import sweeper
from triage.jobs.models import Job
from triage.projects.projects import project_named

MANUAL = Path(__file__).resolve().parents[2] / "docs/operating.md"


def scrape(client, project="default"):
    """Each sample's value, by its name and then any label's value besides the project."""
    reply = client.get("/metrics")
    assert (reply.status_code, reply["Content-Type"]) == (200, "text/plain; version=0.0.4; charset=utf-8")
    samples = [sample for family in text_string_to_metric_families(reply.text) for sample in family.samples]
    assert {sample.labels.pop("project") for sample in samples} == {project}
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}


def test_metrics_count_the_tokens_project_alone_and_name_no_user(project, viewer, with_token):
    events = story("ines", tenant="acme")
    send(project, [*events, {"type": "message"}])
    send(project, events[:2])
    Job.objects.create(project=project, kind="harvest", state="failed", error="vegetarian")
    other = project_named("other")
    send(other, story("jo"))
    Job.objects.create(project=other, kind="harvest", state="failed")
    sweeper.beat_heart()

    client = with_token(viewer)
    found = scrape(client)
    assert found == found | {
        "badcase_events_total accepted": len(events),
        "badcase_events_total duplicate": 2,
        "badcase_events_total rejected": 1,
        "badcase_cases open": 1,
        "badcase_cases fixed": 0,
        "badcase_jobs pending": 0,
        "badcase_jobs failed": 1,
        "badcase_problem parked_jobs": 1,
        "badcase_problem no_worker": 0,
        "badcase_queue_age_seconds": 0,
    }
    assert found["badcase_heartbeat_age_seconds"] >= 0
    assert not re.search("ines|acme|vegetarian", client.get("/metrics").text)


def test_a_heartbeat_that_never_was_has_no_age(viewer, with_token):
    found = scrape(with_token(viewer))
    assert found["badcase_events_total accepted"] == 0
    assert "badcase_heartbeat_age_seconds" not in found


def test_a_scrape_reads_no_table_of_events(viewer, with_token):
    client = with_token(viewer)
    with CaptureQueriesContext(connection) as queries:
        scrape(client)
    assert {table for query in queries for table in re.findall(r'"(intake_\w+)"', query["sql"])} == {
        "intake_import"
    }


def test_metrics_need_a_members_token(client, admin, signed_in, with_token):
    assert client.get("/metrics")["WWW-Authenticate"] == "Bearer"
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert signed_in(admin).get("/metrics").status_code == 401
    assert with_token().get("/metrics").status_code == 403


def test_the_manuals_alert_rules_use_metrics_that_exist(viewer, with_token):
    served = {key.split()[0] for key in scrape(with_token(viewer))}
    _, alerts = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(), re.S))
    used = {
        name for rule in alerts["groups"][0]["rules"] for name in re.findall(r"badcase_\w+", rule["expr"])
    }
    assert used
    assert used <= served
