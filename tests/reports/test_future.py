"""A sender's wrong clock must not hide the weeks that have happened."""

import json
from datetime import date, timedelta

import pytest
from django.utils import timezone

from tests.support.events import at, message, send, story
from tests.support.verdicts import judge
from triage.cli import reports as commands
from triage.projects.weeks import week_name
from triage.reports.health.report import health_of
from triage.review.queue import Queue, claim


def misdated(conversation, ahead):
    time = (timezone.now() + ahead).isoformat()
    return [
        message(conversation, "assistant", "Hm.", id="late", user="ines", time=time),
        {"type": "feedback", "conversation": conversation, "answer": "late", "rating": "down", "time": time},
        {"type": "write", "user": "ines", "op": "add", "memory": "late", "text": "Has a cat", "time": time},
        {"type": "snapshot", "user": "jo", "time": time, "complete": True, "memories": []},
    ]


@pytest.mark.parametrize(
    ("conversation", "ahead"), [("other", timedelta(days=3700)), ("ines/now", timedelta(hours=1))]
)
def test_a_future_date_moves_no_default_period(project, reviewer, signed_in, capsys, conversation, ahead):
    client = signed_in(reviewer)

    def defaults():
        commands.piles(as_json=True)
        piles = json.loads(capsys.readouterr().out)
        commands.digest()
        return {
            "piles": piles["week"],
            "digest": capsys.readouterr().out.splitlines()[0],
            "week": client.get("/p/default/").context["week"],
            "trends": client.get("/p/default/trends/").context["charts"][0][1].points[-1].week,
            "health": health_of(project).until,
            "audit": client.get("/p/default/health/store/").context["audit"],
            "export": client.get("/p/default/health/store/export.json").getvalue(),
        }

    send(project, story())
    before = defaults()
    send(project, misdated(conversation, ahead))
    assert defaults() == before
    assert (before["week"], before["health"]) == (date(2026, 5, 18), date(2026, 5, 18))

    late = project.cases.latest("time")
    assert client.get("/p/default/").context["later_week"] == late.week
    assert client.get(f"/p/default/?week={week_name(late.week)}").context["piles"].cases == 1


def test_the_queue_deals_a_future_case_last(project, reviewer, signed_in):
    send(project, [*misdated("other", timedelta(days=3700)), *story(), *story("bo", day=1)])
    weeks = []
    while case := claim(Queue(project, reviewer)):
        weeks.append(judge(case, reviewer).case.week)
    assert weeks == [date(2026, 5, 18), date(2026, 5, 4), project.cases.latest("time").week]
    assert signed_in(reviewer).get("/p/default/review/").context["progress"]["week"] == weeks[0]


def test_a_project_with_only_future_cases_opens_on_this_week_and_leads_to_them(project, viewer, signed_in):
    send(project, [*misdated("other", timedelta(days=3700)), message("fine", "user", "Hello", time=at())])
    page = signed_in(viewer).get("/p/default/").context
    assert (page["week"], page["later_week"]) == (project.week_of(timezone.now()), project.cases.get().week)
