from datetime import UTC, datetime

import pytest

from tests.support.events import at, message, send, story
from tests.support.verdicts import judge
from triage.cli import reports as commands
from triage.jobs.leases import claim as claim_job
from triage.operations.configuring import configure
from triage.projects.weeks import parse_week, week_name
from triage.replay.sets import locked_set
from triage.reports.digest import Markdown, digest_of
from triage.reports.past import count_out
from triage.reports.periods import Period
from triage.reports.piles import count_piles
from triage.review.actions import dismiss
from triage.review.queue import Queue, claim


def complaints(project, reviewer, causes, *, day=14, drawn=True, **answer):
    """One thumbs-down for each cause. "open" stays unreviewed, and "fine" is an answer with no complaint."""
    first = project.conversations.count()
    names = [f"c{first + number}" for number in range(len(causes))]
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


def test_a_pile_whose_fix_is_verified_is_not_the_next_to_fix(project, reviewer, signed_in, capsys):
    complaints(project, reviewer, ["ignored", "ignored", "not_written"])
    client, core = signed_in(reviewer), locked_set(project, "core")

    def advice():
        commands.piles()
        page = client.get("/p/default/").text
        lead = page.partition('aria-label="What to do next"')[2].partition("</section>")[0]
        return lead, capsys.readouterr().out

    project.fixes.create(cause="ignored", set=core, state="verified")
    lead, printed = advice()
    assert 'name="cause" value="not_written"' in lead
    assert "Its fix is verified.\nNext, for not_written" in printed

    project.fixes.create(cause="not_written", set=core, state="verified")
    lead, printed = advice()
    assert "Fix this next" not in lead
    assert "No pile is left to fix" in printed

    project.fixes.filter(cause="ignored").update(state="regressed")
    lead, printed = advice()
    assert "Open its fix: regressed" in lead
    assert "Next: Change the prompt" in printed


def test_suggestions_and_none_causes_name_no_next_piece_of_work(project, reviewer):
    send(project, story())
    complaints(project, reviewer, ["not_memory"])
    assert count_piles(Period.whole(project)).next is None


def sizes(project):
    return {pile.cause.key: round(pile.likely, 6) for pile in count_piles(Period.whole(project)).work}


def test_a_case_decided_outside_the_queue_counts_as_itself_everywhere(project, reviewer, signed_in):
    complaints(project, reviewer, ["stale_outranked"] * 40, drawn=False)
    complaints(project, reviewer, ["ignored"] * 21)
    client = signed_in(reviewer)
    page = client.get("/p/default/")
    assert page.text.index("<strong>66%</strong></span>") < page.text.index("<strong>34%</strong></span>")
    assert "the shares are exact" in page.text
    assert [pile["interval"] for pile in page.context["piles"].as_dict()["piles"]] == [
        (40 / 61, 40 / 61),
        (21 / 61, 21 / 61),
    ]
    assert "40 users, 66% of faults\n" in digest_of(project, page.context["week"], Markdown())
    charts = client.get("/p/default/trends/?as=rate").context["charts"]
    assert [chart.points[-1].shown for _, chart in charts[1:]] == ["655.7", "344.3"]


def test_each_week_is_estimated_from_its_own_draw(project, reviewer):
    complaints(project, reviewer, ["misread"] * 2 + ["open"] * 18, day=7)
    complaints(project, reviewer, ["ignored"] * 8 + ["open"] * 2)
    assert sizes(project) == {"misread": 20, "ignored": 10}


def test_what_people_pick_out_after_the_draw_is_not_counted_twice_even_once_erased(project, reviewer):
    complaints(project, reviewer, ["ignored"] * 3 + ["misread"] * 3 + ["open"] * 14)
    for case in project.cases.filter(status="open")[:6]:
        judge(case, reviewer, "ignored")
    judge(project.cases.filter(cause="misread").first(), reviewer, "misread", note="On a second look too.")
    assert sizes(project) == {"ignored": 10, "misread": 10}

    job = claim_job(project.jobs.create(kind="erase").pk)
    assert count_out(job, project.measurements.none(), project.cases.filter(cause="ignored")) == 9
    assert sizes(project) == {"ignored": 10, "misread": 10}


def test_a_drawn_dismissal_stands_for_others_and_a_dispute_is_undecided(project, reviewer, teammate):
    complaints(project, reviewer, ["open"] * 14)
    for case in project.cases.all()[:2]:
        dismiss(case=case, member=reviewer)
    for _ in range(3):
        dismiss(case=claim(Queue(project, reviewer)), member=reviewer)
        judge(claim(Queue(project, reviewer)), reviewer, "ignored")
    configure(project=project, changes={"reviews_per_case": 2})
    judge(claim(Queue(project, reviewer)), reviewer, "ignored")
    judge(claim(Queue(project, teammate)), teammate, "misread")
    assert project.cases.filter(status="disputed").count() == 1
    assert sizes(project) == {"ignored": 6}


def test_a_week_that_was_reviewed_only_by_hand_does_not_look_better_on_trends(project, reviewer, signed_in):
    complaints(project, reviewer, ["ignored"] * 11 + ["open"] * 9, drawn=False)
    _, chart = signed_in(reviewer).get("/p/default/trends/?as=rate").context["charts"][1]
    assert chart.points[-1].figure.status == "insufficient_data"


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
