"""Tries a target against the protocol, in scratch scopes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from evals.errors import TargetError
from evals.runs.glued import Splitter
from evals.runs.observing import Lacking, need
from evals.runs.results import Outcome
from evals.runs.runner import Plan, replay
from evals.runs.scopes import ScopeLog, Scopes
from evals.sets import Memory, Store
from evals.sets.files import parse_set
from evals.targets.protocol import Found, Target

# 120 memories: more than the page that most stores return when they are not told a limit.
_PEOPLE = "aunt brother cousin dentist editor florist godson hairdresser intern jeweller".split()  # noqa: SIM905
_HABITS = (
    "bakes bread", "collects stamps", "dislikes jazz", "fishes at dawn", "grows tomatoes", "knits scarves",
    "owns a canoe", "paints boats", "reads Latin", "runs marathons", "teaches chess", "visits Oslo",
)  # fmt: skip
_MANY = tuple(Memory(text=f"Their {person} {habit}") for person, habit in product(_PEOPLE, _HABITS))
_NEIGHBOURS = "Plays the oboe in an orchestra"

_SET = """
stores:
  ours:
    memories:
      - {id: m1, text: Keeps a tortoise named Pip, time: 2026-01-05T09:00:00Z}
      - {id: m2, text: Rides a green bicycle to work, time: 2026-01-06T09:00:00Z}
  talk:
    messages: [{id: u1, text: I live in Ghent., time: 2026-01-05T09:00:00Z}]
cases:
  - {id: finds a seeded memory, store: ours, question: 'Who is my tortoise?', expect: {recalled: [Pip]}}
  - {id: forgets one memory, store: ours, forget: [m1], expect: {not_stored: [Pip], stored: [bicycle]}}
  - {id: ingests a message, store: talk, question: 'Where do I live?', expect: {not_recalled: [Pip]}}
  - {id: answers a question, store: ours, question: 'What do I ride?', expect: {not_in_answer: [Ghent]}}
"""


class Conformance(NamedTuple):
    check: str
    outcome: Outcome
    reason: str  # Empty if it passed.


def check_target(target: Target, scope_log: ScopeLog) -> Iterator[Conformance]:
    plan = Plan(parse_set(_SET))
    results = {result.id: result for result in replay(plan, plan.set.cases, target, scope_log)}
    for case in plan.set.cases:
        result = results[case.id]
        # A skip is for a missing operation, whichever of this set's checks met with that.
        skips = {one.detail for one in result.telling_attempt.checks if one.outcome is Outcome.SKIPPED}
        reasons = sorted(skips) if result.outcome is Outcome.SKIPPED else result.reasons
        yield Conformance(case.id, result.outcome, "; ".join(reasons))
    scopes = Scopes(target, scope_log, 2)
    try:
        yield from _Pair(target, scopes.take(), scopes.take()).findings()
    finally:
        scopes.settle()


@dataclass(frozen=True)
class _Pair:
    """A full scope and its neighbour. Each step returns its problem, if any, and builds on those before."""

    target: Target
    scope: str
    beside: str

    def findings(self) -> Iterator[Conformance]:
        yield (seeded := self._try(f"seeds {len(_MANY)} memories", self._seed, "seed"))
        if seeded.outcome is Outcome.PASSED:
            yield self._try("lists every page", self._list, "list")
            yield self._try("returns no more than k", self._search, "search")
            yield self._try("keeps scopes apart", self._keep_apart)
            yield self._try("drops a scope, and only that one", self._drop, "drop")

    def _try(self, title: str, step: Callable[[], str], operation: str = "") -> Conformance:
        try:
            if operation:
                need(self.target, operation)
            problem = step()
        except Lacking as lack:
            return Conformance(title, Outcome.SKIPPED, str(lack))
        except TargetError as error:
            return Conformance(title, Outcome.ERROR, str(error))
        return Conformance(title, Outcome.FAILED if problem else Outcome.PASSED, problem)

    def _seed(self) -> str:
        # Both have an `m1`, as the stores of a set do.
        self.target.seed(self.beside, Store(memories=(Memory(text=_NEIGHBOURS),)))
        self.target.seed(self.scope, Store(memories=_MANY))
        return ""

    def _list(self) -> str:
        listing = self.target.listing(self.scope)
        listed = _ours(listing.memories)
        if len(set(listed)) < len(listed):
            return "some memories are listed twice; check the cursor"
        if not listing.complete:
            raise Lacking(f"it listed {len(listed)}, and says that its list is incomplete")
        if len(listed) != len(_MANY):
            return (
                f"{len(_MANY)} memories were seeded, and a list that claims to be complete has {len(listed)}"
            )
        return ""

    def _search(self) -> str:
        results = self.target.search(self.scope, _MANY[0].text, k=3, time=None, options={})
        if len(results) > 3:
            return f"asked for 3 results, it gave {len(results)}"
        splitter = Splitter(_MANY)
        joined = max((len(splitter.memories_in(found.text)) for found in results), default=0)
        return f"asked for 3 results, it joined {joined} memories into one" if joined > 3 else ""

    def _keep_apart(self) -> str:
        leaked_in = _has_neighbours(self._seen(self.scope, _NEIGHBOURS))
        if leaked_in or _ours(self._seen(self.beside, _MANY[0].text)):
            return "one scope's memories came back for another"
        if not _has_neighbours(self._seen(self.beside, _NEIGHBOURS)):
            return "after one scope was seeded, its neighbour's memory does not come back"
        return ""

    def _drop(self) -> str:
        had_neighbours = _has_neighbours(self._seen(self.beside, _NEIGHBOURS))
        self.target.drop(self.scope)
        if left := set(_ours(self._seen(self.scope, _MANY[0].text))):
            return f"{len(left)} memories still come back after the drop"
        if had_neighbours and not _has_neighbours(self._seen(self.beside, _NEIGHBOURS)):
            return "dropping one scope emptied another"
        return ""

    def _seen(self, scope: str, query: str) -> list[Found]:
        """By both means, since an index can keep what a list has lost, or lose what it keeps."""
        target = self.target
        if not (target.can("list") or target.can("search")):
            raise Lacking("the target has neither `list` nor `search`")
        listed = target.listing(scope).memories if target.can("list") else ()
        found = target.search(scope, query, k=10, time=None, options={}) if target.can("search") else ()
        return [*listed, *found]


def _ours(memories: Iterable[Found]) -> list[str]:
    return [one.text for one in memories if any(person in one.text for person in _PEOPLE)]


def _has_neighbours(memories: Iterable[Found]) -> bool:
    return any("oboe" in memory.text for memory in memories)
