"""Holds the number of queries for each page, so that none comes to ask once for each row."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.events import send, story, work
from tests.support.furnished import furnish
from tests.support.pages import PAGES, address
from tests.support.verdicts import judge
from triage.projects.credentials import create_token
from triage.projects.members import add_member
from triage.projects.models import Role
from triage.replay.drafts import add_case
from triage.replay.fixes import start_fix
from triage.replay.runs import start_run
from triage.replay.targets import Reach, register_target
from triage.reports import deferred
from triage.review.actions import comment

MOST = 13
MORE = {
    "": 34,
    "causes/<int:pk>/prompt/": 19,
    "trends/": 60,  # Four for each of its twelve weeks.
    "health/": 30,
    "health/quality/": 31,
    "health/store/export.<slug:format>": 17,
    "review/": 16,
    "review/<int:pk>/": 24,
    "review/disputes/<int:pk>/": 36,
    "review/agreement/examples.zip": 18,
    "cases/": 16,
    "cases/<int:pk>/same-fact/": 14,
    "cases/<int:pk>/same-question/": 14,
    "cases/<int:pk>/": 35,
    "fixes/<int:pk>/": 26,
    "replays/new/": 15,
    "replays/runs/<int:pk>/": 19,
    "data/": 26,
}


def add_more_of_everything(project, rows, admin, name):
    timeless = [{key: value for key, value in event.items() if key != "time"} for event in story(f"{name}?")]
    send(project, [*story(name, tenant="acme"), *story(f"{name}!", complaint="feedback"), *timeless])
    case = project.cases.get(user__name=name)
    judge(case, admin)
    case.refresh_from_db()
    for commented in (case, rows["cases"]):
        comment(case=commented, member=admin, text="Again")
        comment(case=commented, member=rows["members"].member, text=f"@{admin}")
    add_case(case=case)
    start_fix(project=project, cause=case.cause, cases=[case])
    project.fixes.create(name=name, cause=case.cause, set=rows["sets"], release=name)
    project.fixes.filter(pk=rows["fixes"].pk).update(shipped=case.week)
    target = register_target(project=project, name=name, reach=Reach(rows["runs"].address))
    start_run(source=project.sets.get(pk=rows["sets"].pk), reach=Reach.of(target))
    add_member(project=project, name=name, role=Role.REVIEWER)
    create_token(project=project, member=admin, label=name)
    work(project)


def queries_of(project, client, rows):
    counts = {}
    for route in PAGES:
        client.get(address(route, rows)).getvalue()  # The first visit may take a lease or ask for a report.
        work(project)
        with CaptureQueriesContext(connection) as queries:
            client.get(address(route, rows)).getvalue()
        counts[route] = len(queries)
    return counts


def test_each_page_has_few_queries_and_more_rows_add_none(project, admin, reviewer, signed_in, monkeypatch):
    monkeypatch.setattr(deferred, "MOST_ROWS_IN_A_REQUEST", 0)  # As in a large project.
    rows, client = furnish(project, admin, reviewer), signed_in(admin)
    project.jobs.all().delete()
    add_more_of_everything(project, rows, admin, "ada")
    before = queries_of(project, client, rows)
    for name in ("bo", "cy", "di"):
        add_more_of_everything(project, rows, admin, name)
    after = queries_of(project, client, rows)
    assert {route: (before[route], count) for route, count in after.items() if count > before[route]} == {}
    assert {route: count for route, count in after.items() if count > MORE.get(route, MOST)} == {}
