import json
import re
from pathlib import Path

import pytest

from tests.evals.toy import MOVED
from tests.support.ports import free_port
from tests.support.services import until

TOY = "--target", "toy.py:Toy"

# Keeps its scopes as files, logs its searches, and holds the last case until `go` exists.
ON_DISK = """
import pathlib, time

class OnDisk:
    def seed(self, scope):
        pathlib.Path(scope).touch()

    def search(self, query):
        with open("searches", "a") as log:
            print(query, file=log)
        time.sleep(0.6 if query == "slow" else 0)
        while query == "held" and not pathlib.Path("go").exists():
            time.sleep(0.05)
        return [query]

    def drop(self, scope):
        pathlib.Path(scope).unlink(missing_ok=True)

class Forgetful(OnDisk):
    def list(self):
        return []
"""


@pytest.fixture(autouse=True)
def files(folder):
    (folder / "core.yaml").write_text(MOVED)
    (folder / "disk.py").write_text(ON_DISK)
    cases = [{"id": q, "store": "s", "question": q, "expect": {"recalled": [q]}} for q in ("slow", "held")]
    (folder / "held.json").write_text(json.dumps({"stores": {"s": {"memories": ["a"]}}, "cases": cases}))


def is_held(folder):
    return (folder / "searches").exists() and "held" in (folder / "searches").read_text()


@pytest.mark.one_mode
def test_files_replay_and_compare_with_no_data_folder(instance, folder):
    instance.env["BADCASE_HOME"] = str(folder / "unused")
    before = instance.json("replay", "core.yaml", *TOY, "--out", "a.json", "--junit", "a.xml", status=1)
    assert (before["passed"], before["failed"], before["gate"], before["comparison"]) == (2, 1, "fail", None)
    assert before["scorecard"]["recall_at_k"] == {"value": 1, "n": 3, "status": "ok", "need": None}
    assert (folder / "a.xml").read_text().count("<failure") == 1

    changed = "--option", "recency=true", "--baseline", "a.json", "--out", "b.json"
    assert instance.run("replay", "core.yaml", *TOY, *changed, status=1).stdout.startswith(
        "Broken (1)\n  past"
    )
    compared = instance.json("compare", "a.json", "b.json", status=1)
    assert (compared["fixed"], compared["verdict"], compared["gate"]) == (["city"], "within_noise", "fail")
    assert not (folder / "unused").exists()


@pytest.mark.one_mode
def test_bad_usage_is_2_and_a_silent_url_is_3(instance):
    assert "Cannot read gone.yaml" in instance.run("replay", "gone.yaml", *TOY, status=2).stderr
    assert "nothing named" in instance.run("replay", "core.yaml", "--target", "toy.py:no", status=2).stderr
    down = instance.json("replay", "core.yaml", "--target", f"http://127.0.0.1:{free_port()}", status=3)
    assert (down["errors"], down["failed"]) == (3, 0)


def test_a_stored_set_replays_with_no_server(instance, folder):
    assert instance.json("set", "import", "core.yaml")["version"] == 1
    (folder / "back.yaml").write_text(instance.run("set", "export", "core@1").stdout)
    assert instance.json("set", "import", "back.yaml")["version"] == 1
    assert not instance.run("target", "add", "toy", "disk.py:OnDisk").stderr
    said = instance.run("target", "add", "toy", "toy.py:Toy").stderr
    assert "Replaced the target toy, which was disk.py:OnDisk" in said
    assert instance.json("replay", "core@1", "--target", "toy", status=1)["passed"] == 2
    assert instance.json("replay", "core", *TOY, "--baseline", "1")["comparison"]["compared"] == 3
    said = " ".join(instance.run("set", "import", "held.json", "--name", "core").stderr.split())
    assert "3 cases removed, 0 changed, 2 added. What it held is kept as core@1." in said


@pytest.mark.one_mode
def test_a_stored_run_that_is_written_to_a_file_is_in_the_audit_trail(instance):
    instance.run("set", "import", "core.yaml")
    instance.run("replay", "core", *TOY, status=1)
    instance.run("replay", "core", *TOY, "--out", "a.json", status=1)
    instance.run("judge", "1", "--out", "b.json", status=1)
    instance.run("compare", "1", "a.json", "--markdown", "c.md")
    exports = instance.sql("SELECT detail FROM projects_act WHERE kind = 'exported a run' ORDER BY id")
    assert exports == [("run 2",), ("run 3",), ("run 1",)]


@pytest.mark.one_mode
def test_target_check_passes_a_sound_target_and_names_a_fault(instance):
    assert {check["outcome"] for check in instance.json("target", "check", "toy.py:Toy")["checks"]} == {
        "passed"
    }
    assert (
        "claims to be complete has 0" in instance.run("target", "check", "disk.py:Forgetful", status=1).stdout
    )


@pytest.mark.one_mode
def test_a_terminated_replay_drops_its_scopes(instance, folder):
    replay = instance.start("replay", "held.json", "--target", "disk.py:OnDisk")
    until(lambda: is_held(folder))
    replay.terminate()
    (folder / "go").touch()
    replay.wait()
    assert not list(folder.glob("badcase-*"))


@pytest.mark.one_mode
def test_the_manuals_example_fails_and_is_then_fixed(instance, folder):
    manual = (Path(__file__).parents[2] / "docs/replay.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    (folder / "core.yaml").write_text(blocks["yaml"])
    (folder / "memory.py").write_text(blocks["python"])
    before, after, compare = (line.split()[1:] for line in blocks["sh"].splitlines())
    instance.run(*before, status=1)
    instance.run(*after)
    assert instance.json(*compare)["fixed"] == ["home-town"]
