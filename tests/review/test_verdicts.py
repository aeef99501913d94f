import pytest

from evals.errors import Conflict, Forbidden
from tests.support.events import at, send, story, work
from tests.support.verdicts import judge
from triage.harvest.harvest import HarvestAgain
from triage.operations.configuring import configure
from triage.review import review_states
from triage.review.verdicts import undo_verdict

RETRIEVAL = {"extraction": "ok", "retrieval": "failed"}


def outcome(case):
    case.refresh_from_db()
    return case.status, case.stage, case.cause


def post(client, case, route="verdicts", **body):
    return client.post(f"/api/v1/cases/{case.pk}/{route}", body, content_type="application/json")


@pytest.mark.parametrize(
    ("steps", "cause", "stage"),
    [
        (RETRIEVAL, "below_cutoff", "retrieval"),
        ({"extraction": "unknown", "retrieval": "failed"}, "not_searched", "retrieval"),
        ({"extraction": "failed", "retrieval": "failed"}, "not_written", "extraction"),
        ({}, "not_memory", "none"),
        ({"extraction": "ok", "retrieval": "ok", "judgement": "ok"}, "never_stated", "none"),
        ({"extraction": "ok", "retrieval": "unknown"}, None, "unknown"),
        ({}, None, "unknown"),
    ],
)
def test_a_verdict_whose_steps_lead_to_its_cause_attributes_the_case(
    case, reviewer, with_token, steps, cause, stage
):
    reply = post(with_token(reviewer), case, steps=steps, cause=cause)
    assert reply.status_code == 201
    assert (reply.json()["status"], reply.json()["attribution"]) == (
        "attributed",
        {"stage": stage, "cause": cause},
    )


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (RETRIEVAL, "not_written"),
        (RETRIEVAL, "ignored"),
        (RETRIEVAL, "not_memory"),
        (RETRIEVAL, None),
        (RETRIEVAL, "no_such_cause"),
        ({"extraction": "failed", "retrieval": "failed"}, "below_cutoff"),
        ({}, "below_cutoff"),
        ({"extraction": "ok", "retrieval": "ok", "judgement": "ok"}, None),
        ({"retrieval": "maybe"}, "below_cutoff"),
        ({"ranking": "failed"}, "below_cutoff"),
    ],
)
def test_steps_and_a_cause_that_disagree_are_refused(case, reviewer, with_token, steps, cause):
    assert post(with_token(reviewer), case, steps=steps, cause=cause).status_code == 422
    assert outcome(case) == ("open", "", "")


def test_a_case_with_no_room_answers_409(case, reviewer, teammate, with_token):
    review_states.hold(case=case, member=reviewer)
    assert post(with_token(teammate), case, cause="not_memory").status_code == 409
    judge(case, reviewer)
    assert post(with_token(teammate), case, cause="not_memory").status_code == 409


def test_verdicts_that_agree_attribute_and_those_that_differ_dispute(project, case, reviewer, teammate):
    configure(project=project, changes={"reviews_per_case": 2})
    judge(case, reviewer)
    assert outcome(case) == ("open", "", "")
    judge(project.cases.get(), teammate, "below_floor")
    assert outcome(case) == ("disputed", "", "")
    judge(project.cases.get(), teammate, "below_cutoff")
    assert outcome(case) == ("attributed", "retrieval", "below_cutoff")
    assert [
        (each.cause, bool(each.replaced), each.blind) for each in case.verdicts.filter(member=teammate)
    ] == [
        ("below_floor", True, True),
        ("below_cutoff", False, False),
    ]


def test_a_third_member_settles_a_dispute_and_a_party_cannot(
    project, case, reviewer, teammate, admin, with_token
):
    configure(project=project, changes={"reviews_per_case": 2})
    judge(case, reviewer)
    with pytest.raises(Conflict):
        judge(case, admin, adjudicates=True)
    judge(case, teammate, "ignored")
    with pytest.raises(Forbidden):
        judge(case, teammate, "ignored", adjudicates=True)
    assert post(with_token(admin), case, "adjudication", cause="not_memory").status_code == 201
    assert outcome(case) == ("attributed", "none", "not_memory")
    assert case.verdicts.filter(replaced=None).count() == 3


def test_undoing_a_revision_brings_back_the_verdict_before_it(case, reviewer):
    first = judge(case, reviewer)
    undo_verdict(verdict=judge(case, reviewer, "ignored"))
    assert outcome(case) == ("attributed", "retrieval", "below_cutoff")
    undo_verdict(verdict=first)
    assert outcome(case) == ("open", "", "")


def test_asking_for_fewer_reviews_settles_the_cases_that_have_enough(project, case, reviewer):
    configure(project=project, changes={"reviews_per_case": 2})
    judge(case, reviewer)
    configure(project=project, changes={"reviews_per_case": 1})
    assert outcome(case)[0] == "attributed"


def test_late_events_refresh_the_suggestion_but_a_verdict_keeps_what_its_reviewer_saw(
    project, reviewer, signed_in
):
    send(project, story(stored=False))
    case = project.cases.get()
    signed_in(reviewer).get(f"/p/default/cases/{case.pk}/")
    send(project, [{"type": "write", "user": "ines", "op": "add", "text": "Is vegetarian", "time": at(1)}])
    assert project.cases.get().suggestion.cause == "below_cutoff"

    verdict = judge(project.cases.get(), reviewer, "not_written")
    assert verdict.evidence["suggestion"]["cause"] == verdict.suggested_cause == "not_written"
    assert (
        signed_in(reviewer).get(f"/p/default/cases/{case.pk}/").context["evidence"].extraction.outcome
        == "failed"
    )


def test_a_verdict_keeps_its_wording_and_a_retired_cause_cannot_be_chosen(
    project, case, admin, signed_in, with_token
):
    judge(case, admin)
    client, row = signed_in(admin), project.causes.get(key="below_cutoff")
    fields = {"title": "Too far down", "symptom": "s", "verify": "v", "fix": "f"}
    client.post(f"/p/default/settings/causes/{row.pk}/", fields | {"retired": "on", "key": "moved"})
    assert project.causes.get(key="below_cutoff").title == "Too far down"
    assert case.verdicts.get().wording["title"] == "The memory ranked below the cut-off"
    assert "retired" in post(with_token(admin), case, steps=RETRIEVAL, cause="below_cutoff").json()["detail"]

    client.post("/p/default/settings/causes/new/", fields | {"key": "wrong_language", "stage": "retrieval"})
    assert post(with_token(admin), case, steps=RETRIEVAL, cause="wrong_language").status_code == 201
    taken = client.post("/p/default/settings/causes/new/", fields | {"key": "ignored", "stage": "none"})
    assert "This key is taken" in taken.text


@pytest.mark.parametrize("more", [{"reviews_per_case": 3}, {"double_review_share": 1}])
@pytest.mark.parametrize("status", ["attributed", "fixed"])
def test_a_settled_case_stays_in_its_pile_when_more_reviews_are_asked_for(
    project, case, reviewer, admin, more, status
):
    first = judge(case, reviewer)
    project.cases.update(status=status)
    configure(project=project, changes=more)
    case, in_pile = project.cases.get(), (status, "retrieval", "below_cutoff")
    noted = judge(case, reviewer, note="One more thing")
    assert outcome(case) == in_pile
    undo_verdict(verdict=noted)
    assert outcome(case) == in_pile
    undo_verdict(verdict=judge(case, reviewer, "ignored"))
    assert outcome(case) == in_pile
    undo_verdict(verdict=judge(case, admin, "ignored", adjudicates=True))
    assert outcome(case) == in_pile
    undo_verdict(verdict=first)
    judge(project.cases.get(), reviewer)
    assert outcome(case) == ("open", "", "")


def test_a_dispute_ends_in_agreement_though_more_reviews_are_asked_for(project, case, reviewer, teammate):
    configure(project=project, changes={"reviews_per_case": 2})
    judge(case, reviewer)
    judge(case, teammate, "ignored")
    configure(project=project, changes={"reviews_per_case": 3})
    judge(project.cases.get(), teammate, "ignored", note="Still")
    assert outcome(case)[0] == "disputed"
    judge(project.cases.get(), teammate)
    assert outcome(case)[0] == "attributed"


def test_a_case_opens_again_when_a_ruling_goes_after_a_verdict_under_it(
    project, case, reviewer, teammate, admin
):
    configure(project=project, changes={"reviews_per_case": 2})
    judge(case, reviewer)
    second, ruling = judge(case, teammate, "ignored"), judge(case, admin, adjudicates=True)
    undo_verdict(verdict=second)
    assert outcome(case)[0] == "attributed"
    undo_verdict(verdict=ruling)
    assert outcome(case)[0] == "open"


def test_a_verdict_outlives_the_message_that_opened_its_case(project, case, reviewer, signed_in):
    judge(case, reviewer)
    case.signals.get().message.delete()  # As a late span does when it rewrites a trace's messages.
    HarvestAgain().enqueue(project)
    work(project)
    assert outcome(case) == ("attributed", "retrieval", "below_cutoff")
    for page in ("", "cases/", f"cases/{case.pk}/?do=revise"):
        assert signed_in(reviewer).get(f"/p/default/{page}").status_code == 200
