import pytest

from tests.support.events import at, message, send, story
from triage.review.groups import company_of, largest_groups


@pytest.fixture
def first(project):
    def asks(user, question):
        rating = {"type": "feedback", "conversation": user, "rating": "down", "time": at(3)}
        return [
            message(user, "user", question, user=user, time=at(1)),
            message(user, "assistant", "Hm.", time=at(2)),
            rating,
        ]

    others = [
        *asks("x", "When are refunds paid?"),
        *asks("y", "when is the refund PAID"),
        *asks("z", "Is it raining?"),
    ]
    send(project, [*story("ines"), *story("jo"), *story("kim", complaint="feedback"), *others])
    return project.cases.get(user__name="ines")


def test_cases_group_by_fact_and_by_question_with_their_users(project, first):
    assert [(group.by, group.cases, group.users) for group in company_of(first)] == [
        ("fact", 3, 3),
        ("question", 3, 3),
    ]
    assert [(group.by, group.users) for group in largest_groups(project.cases.all(), 9)] == [
        ("fact", 3),
        ("question", 2),
    ]
    assert company_of(project.cases.get(user__name="z")) == []


def test_a_cases_page_does_not_count_a_large_group_to_its_end(first, reviewer, signed_in, monkeypatch):
    client, page = signed_in(reviewer), f"/p/default/cases/{first.pk}/"
    assert "3 cases from 3 users have the same fact" in client.get(page).text
    monkeypatch.setattr("triage.review.groups.MOST_COUNTED", 2)
    assert "Over 2 cases have the same fact" in client.get(page).text


def test_only_the_ticked_cases_of_the_group_are_attributed_and_not_as_drawn(
    project, first, reviewer, signed_in
):
    client, url = signed_in(reviewer), f"/p/default/cases/{first.pk}/same-fact/"
    assert client.get(url).text.count("A seared steak") == 3
    ticked = project.cases.filter(user__name__in=["ines", "jo", "z"]).values_list("pk", flat=True)
    client.post(url, {"case": list(ticked), "cause": "below_cutoff"})
    attributed = project.cases.filter(cause="below_cutoff").order_by("user__name")
    assert list(attributed.values_list("user__name", "drawn")) == [("ines", False), ("jo", False)]
