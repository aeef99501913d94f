import subprocess
import sys
from pathlib import Path

import pytest

from evals.errors import TargetError
from evals.runs.conformance import check_target
from evals.targets import Target, open_target
from tests.evals.toy import Direct, ScopeLog, Toy


class LeaksInSearch(Toy):
    def search(self, query, k):
        return [
            m
            for memories in self.scopes.values()
            for m in memories
            if m["text"] in query or "Pip" in m["text"]
        ]


class LeaksInList(Toy):
    def list(self):
        return [memory for memories in self.scopes.values() for memory in memories]


class SharesIds(Toy):
    def seed(self, scope, memories):
        for other, held in self.scopes.items():
            self.scopes[other] = [one for one in held if one["id"] not in {new["id"] for new in memories}]
        super().seed(scope, memories)


class CapsSilently(Toy):
    def list(self, scope):
        return self.scopes.get(scope, [])[:100]


class CapsOpenly(Toy):
    def list(self, scope):
        return {"memories": self.scopes.get(scope, [])[:100], "complete": False}


class IgnoresK(Toy):
    def search(self, scope, query, options):
        return super().search(scope, query, 20, options)


class JoinsAll(Toy):
    def search(self, scope):
        return [{"text": "\n".join(memory["text"] for memory in self.scopes.get(scope, []))}]


class NeverDrops(Toy):
    def drop(self):
        pass


class DropsOnePage(Toy):
    def drop(self, scope):
        self.scopes[scope] = self.scopes.get(scope, [])[100:]


class DropsEverything(Toy):
    def drop(self):
        self.scopes.clear()


def findings(system, lacking=()):
    return {one.check: one for one in check_target(Target(Direct(system, lacking)), ScopeLog())}


def test_a_sound_target_passes_and_is_left_empty():
    system = Toy()
    assert {one.outcome for one in findings(system).values()} == {"passed"}
    assert system.scopes == {}


@pytest.mark.parametrize(
    ("system", "lacking", "check", "reason"),
    [
        (LeaksInSearch, ["answer"], "keeps scopes apart", "came back for another"),
        (LeaksInList, [], "keeps scopes apart", "came back for another"),
        (SharesIds, [], "keeps scopes apart", "does not come back"),
        (CapsSilently, [], "lists every page", "claims to be complete has 100"),
        (IgnoresK, ["answer"], "returns no more than k", "it gave 20"),
        (JoinsAll, ["answer"], "returns no more than k", "joined 120 memories into one"),
        (NeverDrops, [], "drops a scope, and only that one", "120 memories still come back"),
        (NeverDrops, ["list"], "drops a scope, and only that one", "still come back"),
        (DropsOnePage, [], "drops a scope, and only that one", "20 memories still come back"),
        (DropsEverything, [], "drops a scope, and only that one", "emptied another"),
    ],
)
def test_each_fault_is_named(system, lacking, check, reason):
    finding = findings(system(), lacking)[check]
    assert (finding.outcome, reason in finding.reason) == ("failed", True)


def test_what_cannot_be_seen_is_skipped_and_not_passed():
    assert findings(CapsOpenly())["lists every page"].outcome == "skipped"
    assert findings(Toy(), ["list", "search"])["keeps scopes apart"].outcome == "skipped"
    assert findings(Toy(), ["forget"])["forgets one memory"].reason == "the target has no `forget` operation"


def test_the_example_passes_with_no_packages_installed(monkeypatch):
    monkeypatch.setenv("MEMORY_TOKEN", "open-sesame")
    command = [sys.executable, "-IS", Path(__file__).parents[3] / "examples/http_target.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            with open_target(url, token_variable="MEMORY_TOKEN") as target:
                assert {one.outcome for one in check_target(target, ScopeLog())} == {"passed"}
                with pytest.raises(TargetError, match="must name one user"):
                    target.listing("*")
            with pytest.raises(TargetError, match="401"):
                open_target(url)
        finally:
            server.terminate()
