"""A link that carries a count or a filter leads to exactly those rows."""

import html
import re

import pytest
from django.urls import reverse

from tests.support.events import at, message, send, story
from tests.support.verdicts import judge
from triage.jobs.leases import claim
from triage.operations.configuring import configure
from triage.reports.past import count_out


def link(page, text):
    [address] = set(re.findall(rf'<a [^>]*href="([^"]*\?[^"]*)"[^>]*>{text}</a>', page.text))
    return html.unescape(address)


def dealt_from(address, client, reviewer):
    cases = []
    while case := client.get(address, follow=True).context.get("case"):
        cases.append(judge(case, reviewer).case)
    return cases


def thumbs_down(name, day=14, **answer):
    owner = {key: answer[key] for key in ("user", "tenant") if key in answer}
    return [
        message(name, "assistant", "Hm.", time=at(day), **answer),
        {"type": "feedback", "conversation": name, "rating": "down", **owner},
    ]


@pytest.mark.parametrize(
    ("query", "names", "drawn"),
    [
        ("", {"acme", "pro", "v2", "ines/now"}, True),
        ("weeks=4", {"acme", "pro", "v2", "ines/now", "earlier"}, True),
        ("tenant=acme", {"acme"}, False),
        ("tenant=acme&weeks=4", {"acme", "earlier"}, False),
        ("release=2", {"v2"}, False),
        ("meta=plan%3Dpro", {"pro"}, False),
        ("source=correction", {"ines/now"}, False),
    ],
)
def test_review_deals_the_cases_that_it_counts(project, reviewer, signed_in, query, names, drawn):
    events = [*story(), *thumbs_down("acme", tenant="acme"), *thumbs_down("v2", release="2")]
    events += thumbs_down("pro", metadata={"plan": "pro"}) + thumbs_down("earlier", day=0, tenant="acme")
    send(project, events + thumbs_down("long ago", day=-30, tenant="acme"))
    client = signed_in(reviewer)
    page = client.get(f"/p/default/?{query}")
    listed = client.get(link(page, "Unreviewed")).context["rows"]
    dealt = dealt_from(link(page, f"Review {len(names)} open cases?"), client, reviewer)
    assert {case.conversation.key for case in dealt} == {case.conversation.key for case, _ in listed} == names
    assert {case.drawn for case in dealt} == {drawn}


def test_part_of_a_week_is_no_fair_draw(project, reviewer, signed_in):
    send(project, thumbs_down("tuesday", day=15))
    [case] = dealt_from("/p/default/review/?since=2026-05-19", signed_in(reviewer), reviewer)
    assert not case.drawn


def test_look_now_deals_the_urgent_cases_alone(project, reviewer, signed_in):
    leak = [
        message("leak", "assistant", "How are the twins?", user="jo", time=at()),
        message("leak", "user", "I told you to forget that.", time=at(0, 5)),
    ]
    send(project, story() + leak)
    client = signed_in(reviewer)
    [case] = dealt_from(link(client.get("/p/default/"), "Look now"), client, reviewer)
    assert case.urgent
    assert case.drawn


def test_disputes_keep_their_filter(project, reviewer, teammate, admin, signed_in):
    configure(project=project, changes={"reviews_per_case": 2})
    send(project, thumbs_down("newer") + thumbs_down("older", day=0, tenant="acme"))
    for case in project.cases.all():
        judge(case, reviewer, "ignored")
        judge(case, teammate, "misread")
    page = signed_in(admin).get("/p/default/review/disputes/?tenant=acme", follow=True).context
    assert (page["case"].conversation.key, page["next"]) == (
        "older",
        "/p/default/review/disputes/?tenant=acme",
    )


def test_a_users_links_leave_out_their_namesakes(project, viewer, signed_in):
    owners = [("ines", ""), ("ines", "acme"), ("ines", "a&b c"), ("ines ", "acme"), ("ines", "acme ")]
    for number, (user, tenant) in enumerate(owners):
        send(project, thumbs_down(f"c{number}", user=user, tenant=tenant))
    client = signed_in(viewer)
    everyone = client.get("/p/default/data/users/")
    assert project.users.count() == len(owners)
    for user in project.users.all():
        page = client.get(f"/p/default/data/users/{user.pk}/")
        assert f'href="{html.escape(link(page, "Cases"))}"' in everyone.text
        for text in ("Conversations", "Cases"):
            assert [row.user for row, _ in client.get(link(page, text)).context["rows"]] == [user]


def test_every_word_of_a_long_search_counts(project, viewer, signed_in):
    send(project, story())
    client = signed_in(viewer)
    for path in ("cases/", "data/conversations/"):
        found = [client.get(f"/p/default/{path}", {"q": "steak " * 12 + last}) for last in ("quick", "slow")]
        assert [len(page.context["rows"]) for page in found] == [1, 0]


def test_the_week_says_what_its_filter_could_not_do(project, viewer, signed_in):
    send(project, thumbs_down("kept", tenant="acme") + thumbs_down("gone", tenant="acme"))
    gone = project.cases.filter(conversation__key="gone")
    count_out(claim(project.jobs.create(kind="erase").pk), project.measurements.none(), gone)
    page = signed_in(viewer).get("/p/default/?tenant=acme&week=soon").text
    assert "leaves out 1 erased or expired case" in page
    assert "week: Name a week that exists" in page


def test_a_filtered_group_and_a_filtered_fix_take_only_their_cases(project, reviewer, signed_in):
    send(project, [*story("ines", tenant="acme"), *story("jo", tenant="acme"), *story("kim")])
    client = signed_in(reviewer)
    groups = client.get(reverse("review:groups", args=["default"]) + "?tenant=acme")
    rows = client.get(link(groups, "[^<]*vegetarian[^<]*")).context["rows"]
    assert {row["case"].user.name for row in rows} == {"ines", "jo"}

    for case in project.cases.all():
        judge(case, reviewer, "below_cutoff")
    client.post(reverse("replay:new_fix", args=["default"]), {"cause": "below_cutoff", "tenant": "acme"})
    assert {case.user.name for case in project.fixes.get().cases.all()} == {"ines", "jo"}
