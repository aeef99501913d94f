"""Two admins with the same page of settings open."""

import pytest

from tests.support.tabs import Tab
from triage.projects.models import Project

SETTINGS = "/p/default/settings/"
RULES = f"{SETTINGS}rules/"


@pytest.fixture
def client(signed_in, admin):
    return signed_in(admin)


@pytest.mark.parametrize(
    ("page", "first", "second", "stored"),
    [
        ("", {"withhold_suggestion": "on"}, {"weekly_goal": 7}, {"withhold_suggestion": True}),
        ("traces/", {"thumb_score": "stars"}, {"thumb_down": "<=2"}, {"thumb_score": "stars"}),
        ("privacy/", {"mask_emails": "on"}, {"retention_weeks": 9}, {"mask_emails": True}),
        ("privacy/", {"mask_secrets": None}, {"retention_weeks": 9}, {"mask_secrets": False}),
    ],
)
def test_changes_to_different_settings_both_hold(client, page, first, second, stored):
    one, other = (Tab(client, SETTINGS + page, *second) for _ in range(2))
    one.submit(**first)
    other.submit(**second)
    assert Project.objects.get().stored_settings == stored | second


@pytest.mark.parametrize(
    ("page", "name", "theirs", "mine"),
    [("", "weekly_goal", 5, 7), ("traces/", "thumb_score", "a", "b"), ("privacy/", "retention_weeks", 52, 9)],
)
def test_the_second_change_to_one_setting_is_asked_about(client, page, name, theirs, mine):
    one, other = (Tab(client, SETTINGS + page, name) for _ in range(2))
    one.submit(**{name: theirs})
    asked = other.submit(**{name: mine})
    assert f"It was set to “{theirs}”" in asked.text
    assert "nothing is saved yet" in asked.text
    assert Project.objects.get().stored_settings == {name: theirs}
    asked.submit()
    assert Project.objects.get().stored_settings == {name: mine}


def test_a_page_that_is_shown_again_still_knows_what_it_began_with(client):
    one, other = (Tab(client, f"{SETTINGS}traces/", "thumb_score") for _ in range(2))
    one.submit(thumb_score="stars")
    other.submit(action="preview", payload="{}", query_path="input.q").submit()
    assert Project.objects.get().stored_settings == {"thumb_score": "stars", "query_path": "input.q"}


def test_a_phrase_gets_another_meaning_only_from_someone_who_saw_its_last(project, client):
    one, other = (Tab(client, f"{RULES}?text=yet+again&kind={kind}", "text") for kind in ("told", "muted"))
    removing = Tab(client, RULES, "shown", one.submit("kind").response)
    asked = other.submit("kind")
    assert ("already saved as" in asked.text, project.phrases.get().kind) == (True, "told")
    asked.submit("kind")
    assert "was not removed" in removing.submit().text
    assert project.phrases.get().kind == "muted"
