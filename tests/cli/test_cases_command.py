import inspect
import json

import pytest
from typer.testing import CliRunner

from tests.support.events import send, story
from tests.support.verdicts import judge
from triage.cli import commands
from triage.cli.cases import cases
from triage.review.filters import CaseFilter
from triage.site import database


@pytest.fixture
def run(project, admin, monkeypatch):
    monkeypatch.setattr(database, "prepare", lambda: None)
    send(project, [*story(tenant="acme"), *story("jo", day=7, complaint="feedback")])
    judge(project.cases.get(user__name="jo"), admin, "below_floor")
    return lambda *words: CliRunner().invoke(commands.app, ["cases", *words])


def test_every_filter_of_the_list_is_an_option():
    assert CaseFilter.base_fields.keys() <= inspect.signature(cases).parameters.keys()


def test_the_filters_choose_the_cases_and_each_has_its_fact(project, run):
    for words, users in {
        "": ["jo", "ines"],
        "--sort newest": ["ines", "jo"],
        "--cause below_floor": ["jo"],
        "--status open --tenant acme --search steak": ["ines"],
        "--no-tenant": ["jo"],
        "--week 2026-W21": ["ines"],
        "--until 2026-05-12 --source feedback": ["jo"],
        "--urgent": [],
    }.items():
        found = [json.loads(line) for line in run(*words.split(), "--json").stdout.splitlines()]
        assert [case["user"] for case in found] == users, words
        assert all("vegetarian" in case["fact"] and case["fact_stance"] == "stated" for case in found)
        assert project.acts.first().detail == f"{len(users)} by a command"
    assert "No case matches" in run("--urgent").stderr
    assert "There is no cause nope. Choose from: not_written" in run("--cause", "nope").stderr


def test_a_filter_that_makes_no_sense_lists_nothing(run):
    for option, value in [("--status", "opne"), ("--week", "soon"), ("--assignee", "me")]:
        done = run(option, value)
        assert (done.stdout, option[2:] in str(done.exception)) == ("", True)
