"""`--python`, and the interpreter that a registered target keeps."""

import json

import pytest

from evals.runs.record import parse_run
from evals.targets.protocol import new_scope
from tests.evals.toy import MOVED
from tests.support.environments import app_python
from tests.support.events import work
from triage.replay.fixes.proof import differences
from triage.replay.runs import record_of, start_run
from triage.replay.scopes import StoredScopeLog
from triage.replay.targets import Reach, description_of, register_target, remove_target
from triage.replay.uploads import take_run

APP = """
import pathlib, ranker, toy

class Memory(toy.Toy):
    def describe(self):
        return {"name": ranker.NAME}

    def drop(self, scope):
        pathlib.Path("dropped").write_text(scope)
        super().drop(scope)
"""


@pytest.fixture
def pythons(folder):
    (folder / "app.py").write_text(APP)
    return [app_python(folder / name, ranker=f"NAME = {name!r}") for name in ("base", "branch")]


@pytest.fixture
def registered(project, folder, pythons):
    reach = Reach("app.py:Memory", str(folder), python=pythons[0])
    return register_target(project=project, name="app", reach=reach)


@pytest.mark.one_mode
def test_each_command_takes_it_and_a_name_keeps_it(instance, folder, pythons):
    (folder / "core.yaml").write_text(MOVED)
    base, branch = (("--python", f"{name}/bin/python") for name in ("base", "branch"))
    assert "--python" in instance.run("target", "add", "app", "app.py:Memory", status=2).stderr
    refused = instance.run("target", "check", instance.url, *base, status=2)
    assert "this one is a URL" in " ".join(refused.stderr.split())
    instance.run("target", "check", "app.py:Memory", *base)
    instance.run("sweep", "core.yaml", "--target", "app.py:Memory", *base)
    instance.run("target", "add", "app", "app.py:Memory", *base)
    instance.run("replay", "core.yaml", "--target", "app", "--out", "base.json", status=1)
    instance.run(
        "replay", "core.yaml", "--target", "app", *branch, "--baseline", "base.json", "--out", "b.json"
    )
    runs = [json.loads((folder / name).read_text()) for name in ("base.json", "b.json")]
    assert [run["target"]["python"] for run in runs] == pythons
    assert [run["target"]["description"]["name"] for run in runs] == ["base", "branch"]
    assert runs[1]["comparison"]["compared"] == 3


def test_a_run_under_another_interpreter_is_one_change_and_leaves_the_name_alone(
    project, version, registered, pythons
):
    reach = Reach.of(registered)
    before = start_run(source=version, reach=reach)
    after = start_run(source=version, reach=Reach(**vars(reach) | {"python": pythons[1]}))
    work(project)
    before, after = (project.runs.get(pk=run.pk) for run in (before, after))
    assert (before.description["name"], after.description["name"]) == ("base", "branch")
    after.revision = "another"
    before.options = {"floor": None}  # The same as none at all.
    [difference] = differences(before, after)
    assert all(python in difference for python in pythons)
    registered = project.targets.get()
    assert (Reach.of(registered).python, description_of(registered).name) == (pythons[0], "base")
    saved = parse_run(record_of(after).as_json().encode(), name="after")
    assert take_run(project=project, record=saved).python == pythons[1]


def test_a_removed_targets_scopes_are_dropped_under_its_interpreter(project, folder, registered):
    StoredScopeLog(target=registered).record([scope := new_scope()])
    remove_target(target=registered)
    work(project)
    assert ((folder / "dropped").read_text(), project.jobs.count()) == (scope, 0)


def test_an_interpreter_that_has_gone_is_an_error_that_names_it(
    project, folder, version, registered, pythons
):
    (folder / "base/bin/python").unlink()
    run = start_run(source=version, reach=Reach.of(registered))
    work(project)
    run.refresh_from_db()
    assert run.gate == "inconclusive"
    assert f"There is no Python at {pythons[0]}" in record_of(run).results[0].reasons[0]
