"""What a replay saw for one case, and what its checks made of that."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field

from evals.targets.protocol import Found, ReportedWrite, StoreListing


class Outcome(StrEnum):
    FAILED = "failed"
    ERROR = "error"
    FLAKY = "flaky"
    SKIPPED = "skipped"
    PASSED = "passed"

    @property
    def is_measured(self) -> bool:
        return self in _MEASURED


_MEASURED = frozenset({Outcome.PASSED, Outcome.FAILED})
_PLACE = {outcome: place for place, outcome in enumerate(Outcome)}


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    """A failed check settles an attempt. Short of one, only checks that all passed make a pass."""
    return min(outcomes, key=_PLACE.__getitem__, default=Outcome.SKIPPED)


def overall(attempts: Iterable[Outcome]) -> Outcome:
    seen = set(attempts)
    return Outcome.FLAKY if seen >= _MEASURED else worst(seen)


class Observed(BaseModel):
    """Part of a saved run. Keys that a later release adds are ignored."""

    model_config = ConfigDict(frozen=True)


class Unobserved(Observed):
    """Why something was not observed: the target erred, or does not offer it."""

    outcome: Outcome
    reason: str


class Observation(Observed):
    """All that the target gave back for one attempt: enough to judge it again. Ids are the set's own."""

    results: tuple[Found, ...] | None = None
    overran: int | None = None  # The k that was asked for, if the search returned more memories.
    listing: StoreListing | None = None
    writes: tuple[ReportedWrite, ...] | None = None
    answer: str | None = None
    latency_ms: float | None = None
    gaps: dict[str, Unobserved] = {}  # By the name of the field that is missing.


class CheckResult(Observed):
    key: str
    expected: str
    outcome: Outcome
    detail: str = ""
    ranks: tuple[int, ...] = ()  # Of the results that matched, from 1.
    judge: str = ""  # The version of the model judge that graded it, if one did.
    awaits_member: bool = False  # A stored run's rubric, skipped for want of a model.


class Attempt(Observed):
    seen: Observation
    checks: tuple[CheckResult, ...]

    @property
    def outcome(self) -> Outcome:
        return worst(check.outcome for check in self.checks)


class CaseResult(Observed):
    id: str
    fingerprint: str  # Of all that the target was given for this case.
    open: bool = False
    guarded: bool = False  # A fix has cleared it, so no baseline or `open` mark excuses a failure.
    split: str | None = None
    attempts: tuple[Attempt, ...] = Field(min_length=1)

    @property
    def outcome(self) -> Outcome:
        return overall(attempt.outcome for attempt in self.attempts)

    @property
    def awaits_member(self) -> bool:
        return any(check.awaits_member for attempt in self.attempts for check in attempt.checks)

    @property
    def passes(self) -> int:
        return sum(attempt.outcome is Outcome.PASSED for attempt in self.attempts)

    @property
    def telling_attempt(self) -> Attempt:
        """The attempt that best shows why the case did not pass."""
        lowest = worst(attempt.outcome for attempt in self.attempts)
        return next(attempt for attempt in self.attempts if attempt.outcome is lowest)

    @property
    def reasons(self) -> list[str]:
        """A line for each thing that kept the case from passing."""
        lines = (
            check.detail
            if check.outcome is Outcome.ERROR
            else f"{check.key} {check.expected}: {check.detail}"
            for check in self.telling_attempt.checks
            if check.outcome is not Outcome.PASSED
        )
        return list(dict.fromkeys(lines))


def totals(outcomes: Iterable[Outcome] | Mapping[Outcome, int]) -> dict[str, int]:
    counts: Counter[Outcome] = Counter(outcomes)
    return {
        "passed": counts[Outcome.PASSED],
        "failed": counts[Outcome.FAILED],
        "errors": counts[Outcome.ERROR],
        "skipped": counts[Outcome.SKIPPED],
        "flaky": counts[Outcome.FLAKY],
    }


def rubric_judge(results: Iterable[CaseResult]) -> str:
    """The version of the model judge that graded them, if one did."""
    return next((c.judge for result in results for c in result.attempts[0].checks if c.judge), "")
