"""Trials, shrinking, replacing names, diffs and coverage, through their pages."""

import re

import pytest

from evals.sets.coverage import coverage
from evals.sets.files import export_set, parse_set
from evals.sets.renaming import Renamer
from tests.support.events import work
from triage.replay.sets import import_set

CROWDED = """
name: crowded
k: 1
stores:
  Ines:
    memories: [Owns a kayak, Ines lives in Porto, Likes figs, Moved to Ghent, Plays chess, Has a cold]
cases:
  - {id: town, store: Ines, question: Ines lives where?, expect: {recalled: [Ghent]}}
"""


@pytest.fixture
def client(signed_in, reviewer):
    return signed_in(reviewer)


def url_of(project, text):
    return import_set(project=project, content=parse_set(text)).set.get_absolute_url()


def test_a_store_shrinks_to_what_is_wanted_and_what_outranks_it(project, client, target):
    url = url_of(project, CROWDED.replace("Moved to Ghent", "Now lives near Ghent"))
    client.post(f"{url}trial/?id=town", {"shrink": ""})
    work(project)
    store = project.sets.get().content.stores["Ines"]
    assert [memory.text for memory in store.memories] == ["Ines lives in Porto", "Now lives near Ghent"]
    assert "Shrunk from 6 memories to 2" in client.get(f"{url}case/?id=town").text
    assert re.search(r"class=\"bad\">- +text: Likes figs", client.get(f"{url}diff/").text)
    assert not target.trial_scopes.exists()


def test_a_case_that_already_passes_is_flagged(project, client, target):
    url = url_of(project, CROWDED.replace("[Ghent]", "[Porto]"))
    client.post(f"{url}trial/?id=town")
    work(project)
    assert "already passes" in client.get(f"{url}case/?id=town").text


def test_names_are_replaced_everywhere_and_the_set_imports_back_unchanged(project, client):
    client.post(f"{url_of(project, CROWDED)}rename/", {"replacements": "ines = Alex\nGhent = Oslo"})
    content = project.sets.get().content
    assert "Ines" not in export_set(content)
    assert (content.cases[0].store, content.cases[0].expect.recalled[0].text) == ("Alex", "Oslo")
    assert import_set(project=project, content=parse_set(export_set(content))).content == content


def test_replacements_are_whole_words_made_in_one_pass():
    rename = Renamer({"Al": "Bo", "Bo": "Al", "小王": "小李"})
    assert rename("Al's album, user_al, Bo 和小王去") == "Bo's album, user_Bo, Al 和小李去"


def test_coverage_names_what_a_set_lacks(client, version):
    counts = {kind.tag: count for kind, count in coverage(version.content)}
    assert (counts["changed-fact"], counts["past"], counts["no-answer"]) == (1, 1, 0)
    assert "lacking" in client.get(f"{version.set.get_absolute_url()}coverage/").text


def test_a_store_is_not_shrunk_if_what_a_pass_needs_is_unknown(project, client, target):
    url = url_of(project, CROWDED.replace("recalled: [Ghent]", "answer: [Belgium]"))
    assert (
        "shrinking might remove them" in client.post(f"{url}trial/?id=town", {"shrink": ""}, follow=True).text
    )
    assert not project.jobs.exists()


def test_an_id_that_keeps_a_replaced_name_is_pointed_out(project, client):
    url = url_of(project, CROWDED.replace("id: town", "id: ines-town"))
    assert "runs: ines-town." in client.post(f"{url}rename/", {"replacements": "Ines = Al"}, follow=True).text
