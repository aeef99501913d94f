from datetime import UTC, datetime

import pytest

from tests.support.events import at, message, send, story
from tests.support.verdicts import judge
from triage.operations.configuring import configure
from triage.projects.weeks import parse_week, week_name
from triage.reports.periods import Period
from triage.reports.piles import count_piles


def complaints(project, reviewer, causes, *, day=14, drawn=True, **answer):
    """One thumbs-down for each cause. "open" stays unreviewed, and "fine" is an answer with no complaint."""
    names = [f"{day}.{drawn}.{number}" for number in range(len(causes))]
    events = [message(name, "assistant", "Hm.", user=name, time=at(day), **answer) for name in names]
    rated = [name for name, cause in zip(names, causes, strict=True) if cause != "fine"]
    send(project, events + [{"type": "feedback", "conversation": name, "rating": "down"} for name in rated])
    for name, cause in zip(names, causes, strict=True):
        if cause not in ("open", "fine"):
            judge(project.cases.get(conversation__key=name), reviewer, cause, drawn=drawn)


def test_piles_rank_confirmed_memory_faults_and_keep_suggestions_apart(project, reviewer, signed_in):
    send(project, [event for number in range(5) for event in story(f"u{number}")])
    complaints(project, reviewer, ["not_memory"] * 3 + ["ignored"] * 2 + ["not_written", None])
    counted = count_piles(Period.whole(project)).as_dict()
    assert (counted["cases"], counted["unreviewed"], counted["unknown"], counted["next"]) == (
        12,
        5,
        1,
        "ignored",
    )
    assert [
        (pile["cause"], pile["confirmed"], pile["suggested"], pile["users"]) for pile in counted["piles"]
    ] == [
        ("ignored", 2, 0, 2),
        ("not_written", 1, 0, 1),
        ("below_cutoff", 0, 5, 0),
        ("not_memory", 3, 0, 3),
    ]
    page = signed_in(reviewer).get("/p/default/").text
    assert "In 2 of the 7 cases reviewed, it was in the prompt and was ignored." in page
    assert "cannot tell it from the second pile" in page
    assert "Review more cases" in page


def test_suggestions_and_none_causes_name_no_next_piece_of_work(project, reviewer):
    send(project, story())
    complaints(project, reviewer, ["not_memory"])
    assert count_piles(Period.whole(project)).next is None


def test_shares_come_from_the_draw_alone(project, reviewer):
    complaints(project, reviewer, ["misread"] * 3, drawn=False)
    assert count_piles(Period.whole(project)).next.share.status == "insufficient_data"
    complaints(project, reviewer, ["ignored"] * 6 + ["misread"] * 2)
    piles = count_piles(Period.whole(project))
    assert [(pile.confirmed, pile.share.value, pile.share.n) for pile in piles.work] == [
        (6, 0.75, 8),
        (5, 0.25, 8),
    ]


def test_the_page_shows_the_change_a_longer_window_and_the_rate_in_all_traffic(project, reviewer, signed_in):
    complaints(project, reviewer, ["duplicates_crowding"] * 2 + ["ignored"] * 3, day=7)
    complaints(project, reviewer, ["duplicates_crowding"] * 6)
    twice = [{"text": "Likes tea"}] * 2
    for number in range(20):
        recall = {"type": "recall", "conversation": f"t{number}", "results": twice[: 1 + (number < 5)]}
        send(project, [recall, message(f"t{number}", "assistant", "Tea.", time=at(14))], harvest=number == 19)
    client = signed_in(reviewer)
    top = client.get("/p/default/").context["top"]
    assert (top.change, top.by_rule[0].value, len(top.examples)) == (60, 0.25, 3)
    assert client.get("/p/default/?weeks=4").context["top"].pile.confirmed == 8
    assert client.get("/p/default/?week=2026-W20").context["top"].pile.cause.key == "ignored"


def test_trends_count_by_week_with_gaps_releases_and_filters(project, reviewer, signed_in):
    complaints(
        project,
        reviewer,
        ["ignored"] * 5 + ["open"] * 5 + ["fine"] * 10,
        day=0,
        release="1",
        metadata={"plan": 7},
    )
    complaints(project, reviewer, ["open"] * 20, day=7, release="1")
    complaints(project, reviewer, ["ignored"] + ["fine"] * 19, day=21, release="2")

    def shown(query):
        _, chart = signed_in(reviewer).get(f"/p/default/trends/?{query}").context["charts"][1]
        return [point.shown for point in chart.points[-4:]], [mark.label for _, mark in chart.marks]

    assert shown("") == (["5", "", "", "1"], ["1", "2"])
    assert shown("as=rate")[0] == ["500.0", "", "", "50.0"]
    assert shown("release=2")[0] == ["", "", "", "1"]
    assert shown("meta=plan%3D7")[0] == ["5", "", "", ""]


@pytest.mark.parametrize(
    ("zone", "moment", "week"),
    [
        ("UTC", "2027-01-03T23:59:59", "2026-W53"),
        ("UTC", "2027-01-04T00:00:00", "2027-W01"),
        ("UTC", "2024-12-30T00:00:00", "2025-W01"),
        ("Pacific/Kiritimati", "2027-01-03T10:00:00", "2027-W01"),
        ("America/Los_Angeles", "2027-01-04T07:59:59", "2026-W53"),
        ("Europe/Berlin", "2026-03-29T21:59:59", "2026-W13"),  # The clocks went forward that morning.
        ("Europe/Berlin", "2026-03-29T22:00:00", "2026-W14"),
        ("Europe/Berlin", "2026-10-25T22:59:59", "2026-W43"),  # And back.
        ("Europe/Berlin", "2026-10-25T23:00:00", "2026-W44"),
    ],
)
def test_weeks_are_right_across_new_year_zones_and_clock_changes(project, zone, moment, week):
    send(
        project,
        [
            message("c", "assistant", "Hm.", time=moment),
            {"type": "feedback", "conversation": "c", "rating": "down"},
        ],
    )
    configure(project=project, changes={"time_zone": zone})
    monday = project.week_of(datetime.fromisoformat(moment).replace(tzinfo=UTC))
    assert (week_name(monday), parse_week(week), project.cases.get().week) == (week, monday, monday)


def test_cases_decided_by_hand_give_the_draw_no_extra_weight(project, reviewer):
    complaints(project, reviewer, ["not_memory"] * 10, drawn=False)
    complaints(project, reviewer, ["ignored"] * 2)
    send(project, [event for number in range(6) for event in story(f"u{number}")])
    for case in project.cases.filter(status="open"):
        judge(case, reviewer, drawn=True)
    assert count_piles(Period.whole(project)).next.share.value == 0.75


def test_a_rule_that_never_fired_claims_no_zero(project, reviewer, signed_in):
    send(project, [event for number in range(20) for event in story(f"u{number}")])
    judge(project.cases.first(), reviewer, "stale_outranked")
    assert signed_in(reviewer).get("/p/default/").context["top"].by_rule is None
