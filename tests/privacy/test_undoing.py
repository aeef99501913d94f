import pytest

from tests.support.events import send, story, work
from tests.support.state import stored_state
from tests.support.verdicts import judge
from triage.harvest.flags import flag
from triage.intake.models import Import, Message, Write
from triage.privacy import undoing
from triage.privacy.undoing import Count, plan_undo, request_undo


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(undoing, "PAGE", 3)


def sent(project, events):
    send(project, events)
    return project.imports.latest("pk")


def undo(origin):
    request_undo(origin=origin)
    work(origin.project)


def test_the_page_says_what_will_go_and_then_all_is_as_before(project, admin, signed_in):
    sent(project, story("ines"))
    before, origin, client = stored_state(project), sent(project, story("jo")), signed_in(admin)
    url = f"/p/default/data/imports/{origin.pk}/undo/"
    assert "1 case that nobody has worked on will go" in client.get(url).text
    assert "Undoing" in client.post(url, {"undo": ""}, follow=True).text
    work(project)
    assert stored_state(project) == before
    assert (project.users.count(), project.conversations.count()) == (1, 2)
    assert send(project, story("jo")).duplicates == 0


def test_suggestions_and_cases_follow_the_events_that_remain(project):
    *told, write, complaint = story()
    sent(project, told)
    correction = sent(project, [complaint])
    without_the_write = stored_state(project)
    writes = sent(project, [write])
    assert stored_state(project)["cases"] != without_the_write["cases"]
    undo(writes)
    assert stored_state(project) == without_the_write
    undo(correction)
    assert not project.cases.exists()
    assert project.conversations.get(key="ines/now").ended == Message.objects.get(key="a").time


def test_events_stay_until_every_import_that_sent_them_is_undone(project):
    first, second, third = (sent(project, story()) for _ in range(3))
    whole = stored_state(project)
    assert plan_undo(first).events[0] == Count("Messages", removed=0, sent_again=5, reviewed=0)
    for origin in (first, second):
        undo(origin)
        assert stored_state(project) == whole
    undo(third)
    assert Message.objects.count() == project.users.count() == 0


def test_a_repeat_that_was_undone_keeps_nothing(project):
    first, second = sent(project, story()), sent(project, story())
    undo(second)
    undo(first)
    assert not Message.objects.exists()


def test_a_judged_case_stays_with_its_conversation_and_evidence(project, admin, signed_in):
    origin, case = sent(project, story()), project.cases.get()
    judge(case, admin)
    evidence, plan = case.verdicts.get().evidence, plan_undo(origin)
    assert (plan.events[0], plan.cases_removed, list(plan.cases_kept)) == (
        Count("Messages", 2, 0, 3),
        0,
        [case],
    )
    client = signed_in(admin)
    assert f"Case {case.pk}" in client.get(f"/p/default/data/imports/{origin.pk}/undo/").text
    undo(origin)
    assert (Message.objects.count(), Write.objects.count(), case.verdicts.get().evidence) == (3, 0, evidence)
    assert client.get(f"/p/default/cases/{case.pk}/").status_code == 200


def test_requests_after_an_undo_start_an_import_of_their_own(project, with_token):
    with_token().post("/api/v1/events", story("ines"), content_type="application/json")
    request_undo(origin=project.imports.get())
    with_token().post("/api/v1/events", story("jo"), content_type="application/json")
    work(project)
    assert project.users.get().name == "jo"
    assert sorted(project.imports.values_list("state", flat=True)) == [Import.State.DONE, Import.State.UNDONE]


def test_a_case_that_was_only_dealt_looked_at_and_skipped_goes(project, reviewer, signed_in):
    origin, client = sent(project, story()), signed_in(reviewer)
    url = f"/p/default/cases/{client.get('/p/default/review/', follow=True).context['case'].pk}/"
    client.post(url + "keep/", {"changed": "1", "cause": "ignored"})
    client.post(url + "judge/", {"action": "skip"})
    assert (plan_undo(origin).cases_removed, list(plan_undo(origin).cases_kept)) == (1, [])
    undo(origin)
    assert not Message.objects.exists()
    receipt = send(project, story(day=15))
    assert (receipt.duplicates, Message.objects.count(), project.cases.count()) == (0, 5, 1)


def test_a_case_that_was_only_dealt_goes_with_the_import_of_its_rating(project, reviewer, signed_in):
    *told, rating = story(complaint="feedback")
    sent(project, told)
    origin = sent(project, [rating])
    signed_in(reviewer).get("/p/default/review/")
    undo(origin)
    assert not project.cases.exists()


@pytest.mark.parametrize(
    ("route", "form"),
    [
        ("keep", {"changed": "1", "note": "Half a thought"}),
        ("choose", {"fact": "Eats no meat"}),
        ("act", {"action": "comment", "text": "Odd"}),
        ("judge", {"action": "dismiss"}),
        ("flag", None),
    ],
)
def test_whatever_a_member_wrote_or_decided_keeps_the_case(project, reviewer, signed_in, route, form):
    origin, case = sent(project, story()), project.cases.get()
    if form:
        signed_in(reviewer).post(f"/p/default/cases/{case.pk}/{route}/", form)
    else:
        flag(answer=case.answer, member=reviewer)
    undo(origin)
    assert project.cases.get() == case
