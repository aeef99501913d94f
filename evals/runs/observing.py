"""Putting a store into a scratch scope, and asking it what one case needs."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evals.errors import TargetError
from evals.runs.checks import evidence_needed
from evals.runs.glued import Splitter
from evals.runs.results import Observation, Outcome, Unobserved
from evals.sets import Case, Store
from evals.targets.protocol import Found, ReportedWrite, StoreListing, Target


class Lacking(Exception):
    """The target does not offer what a check needs."""


def need(target: Target, operation: str) -> None:
    if not target.can(operation):
        raise Lacking(f"the target has no `{operation}` operation")


def _gap_in(step: Callable[[], object]) -> Unobserved | None:
    try:
        step()
    except Lacking as lack:
        return Unobserved(outcome=Outcome.SKIPPED, reason=str(lack))
    except TargetError as error:
        return Unobserved(outcome=Outcome.ERROR, reason=str(error))
    return None


@dataclass
class Scratch:
    """A store's copy on the target. If `gap` is set, the copy could not be made."""

    scope: str
    splitter: Splitter
    their_ids: dict[str, str] = field(default_factory=dict)
    writes: tuple[ReportedWrite, ...] | None = None
    listing: StoreListing | None = None
    gap: Unobserved | None = None


def prepare(target: Target, scope: str, store: Store, forget: Sequence[str] = ()) -> Scratch:
    scratch = Scratch(scope, Splitter(store.seeds))

    def fill() -> None:
        for operation, needed in (("seed", store.seeds), ("ingest", store.messages), ("forget", forget)):
            if needed:
                need(target, operation)
        if store.seeds:
            scratch.their_ids = target.seed(scope, store)
        if store.messages:
            scratch.writes = target.ingest(scope, store.messages)
        if forget:
            target.forget(scope, [scratch.their_ids.get(memory, memory) for memory in forget])

    scratch.gap = _gap_in(fill)
    return scratch


@dataclass
class Observer:
    """One attempt at one case. It calls only the operations that the case's checks need."""

    target: Target
    case: Case
    scratch: Scratch
    neighbours: Sequence[Scratch]
    k: int
    options: Mapping[str, Any]
    _seen: dict[str, Any] = field(default_factory=dict)

    def observe(self) -> Observation:
        needed = evidence_needed(self.case.expect)
        unprepared = next((copy.gap for copy in (self.scratch, *self.neighbours) if copy.gap), None)
        steps = {"writes": self._writes, "listing": self._list, "results": self._search, "answer": self._ask}
        gaps = {part: unprepared or _gap_in(step) for part, step in steps.items() if part in needed}
        return Observation(**self._seen, gaps={part: gap for part, gap in gaps.items() if gap})

    def _writes(self) -> None:
        if self.scratch.writes is None:
            raise Lacking("the target's `ingest` does not report its writes")
        self._seen["writes"] = self.scratch.writes

    def _list(self) -> None:
        need(self.target, "list")
        if self.scratch.listing is None:
            listing = self.target.listing(self.scratch.scope)
            self.scratch.listing = listing.model_copy(update={"memories": self._in_our_ids(listing.memories)})
        self._seen["listing"] = self.scratch.listing
        self._seen.setdefault("writes", self.scratch.writes)  # They explain what is in the store.

    def _search(self) -> None:
        if not self.target.can("search") and self.target.can("answer"):
            self._ask()
            if "results" in self._seen:
                return
        need(self.target, "search")
        query = self.case.query or self.case.question
        started = time.perf_counter()
        results = self.target.search(
            self.scratch.scope, query, k=self.k, time=self.case.time, options=self.options
        )
        latency_ms = round((time.perf_counter() - started) * 1000, 2)
        self._seen.update(results=self._in_our_ids(results), latency_ms=latency_ms)
        if sum(len(self.scratch.splitter.memories_in(found.text)) or 1 for found in results) > self.k:
            self._seen["overran"] = self.k

    def _ask(self) -> None:
        need(self.target, "answer")
        if "answer" in self._seen:
            return
        case = self.case
        # `answer` has no field for k, and must draw on as many memories as `search` was asked for.
        options = {**self.options, "k": self.k} if case.k else self.options
        reply = self.target.answer(
            self.scratch.scope,
            case.question,
            history=case.history,
            time=case.time,
            options=options,
            query=case.query or case.question,
            k=self.k,
        )
        self._seen["answer"] = reply.answer
        if reply.results is not None:
            self._seen.setdefault("results", self._in_our_ids(reply.results))

    def _in_our_ids(self, memories: Iterable[Found]) -> tuple[Found, ...]:
        ours = {
            theirs: ours
            for copy in (*self.neighbours, self.scratch)
            for ours, theirs in copy.their_ids.items()
        }
        return tuple(
            found.model_copy(update={"id": ours[found.id]}) if found.id in ours else found
            for found in memories
        )
