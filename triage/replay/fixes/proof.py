"""Whether two runs prove a fix, and what differed between them. No database is read here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from evals.runs.comparison import Baseline
from evals.runs.decisions import answers_of, presumed
from evals.runs.rates import standing_of
from evals.runs.results import CaseResult, Outcome
from evals.sets.scalars import option_text
from triage.replay.models import Fix, Run


class Obstacle(StrEnum):
    """What keeps a fix from being verified, the gravest first."""

    BROKE = "Broken by the change"
    UNCHECKED = "Passed before, and not measured the same way after"
    FOREIGN = "Reported with another test than the set holds"
    ERRED = "The target or the model gave an error"
    SKIPPED = "The target cannot do what the test needs"
    NOT_RUN = "Not measured by the before run"
    NOT_REPRODUCED = "Did not fail before the change"
    REWRITTEN = "Not the same test in both runs"
    NOT_FIXED = "Not passing after the change"
    LUCKY = "Passed too few attempts to rule out luck"
    UNREAD = "Waiting for a member to read the answers"


_UNMEASURED = {Outcome.ERROR: Obstacle.ERRED, Outcome.SKIPPED: Obstacle.SKIPPED}


@dataclass(frozen=True)
class Proof:
    state: Fix.State
    obstacles: dict[str, Obstacle] = field(default_factory=dict)  # By the case's id in the set.


def prove(
    keys: Sequence[str], before: Baseline | None, after: Baseline | None, foreign: Collection[str] = ()
) -> Proof:
    """Verified only if each of the fix's cases failed before and passes now, and no other case broke."""
    if before is None or not keys:
        return Proof(Fix.State.STARTED)
    unread = {key for key in keys if after and any(_awaits_member(run, key) for run in (before, after))}
    before, after = _if_confirmed(keys, before, after)
    found = {key: Obstacle.FOREIGN if key in foreign else _own_obstacle(key, before, after) for key in keys}
    found |= {key: Obstacle.UNREAD for key in unread if not found[key]}
    if after:
        found |= {key: harm for key in before.results if (harm := _harm(key, before, after))}
    obstacles = {key: kind for kind in Obstacle for key, obstacle in found.items() if obstacle is kind}
    if after:
        return Proof(Fix.State.UNVERIFIED if obstacles else Fix.State.VERIFIED, obstacles)
    return Proof(Fix.State.REPRODUCED if len(obstacles) < len(keys) else Fix.State.STARTED, obstacles)


def _awaits_member(run: Baseline, key: str) -> bool:
    return key in run.results and run.results[key].awaits_member


def _if_confirmed(
    keys: Sequence[str], before: Baseline, after: Baseline | None
) -> tuple[Baseline, Baseline | None]:
    """The runs as they would be if members found the fix's old answers wrong, and every new one right.

    So an unread answer holds up only its own fix, and is asked about only if nothing else is in the way.
    """
    old = {
        key: presumed(before.results[key], lambda _: Outcome.FAILED) for key in keys if key in before.results
    }

    def hoped(result: CaseResult) -> CaseResult:
        wrong = answers_of(old[result.id]) if result.id in old else []
        return presumed(result, lambda answer: Outcome.FAILED if answer in wrong else Outcome.PASSED)

    after = after and replace(after, results={key: hoped(result) for key, result in after.results.items()})
    return replace(before, results={**before.results, **old}), after


def _own_obstacle(key: str, before: Baseline, after: Baseline | None) -> Obstacle | None:
    if key not in before.results:
        return Obstacle.NOT_RUN
    for run in filter(None, (before, after)):
        if key in run.results and (unmeasured := _UNMEASURED.get(run.results[key].outcome)):
            return unmeasured
    if standing_of(before.results[key]) is not Outcome.FAILED:
        return Obstacle.NOT_REPRODUCED
    if after is None:
        return None
    pair = before.pair(after.results[key]) if key in after.results else None
    if not (pair and pair.same_checks):
        return Obstacle.REWRITTEN
    if pair.after is not Outcome.PASSED:
        return Obstacle.NOT_FIXED
    return None if pair.new.is_cleared else Obstacle.LUCKY


def _harm(key: str, before: Baseline, after: Baseline) -> Obstacle | None:
    """An error, a skip, a missing case or an unsettled one could hide a break."""
    pair = before.pair(after.results[key]) if key in after.results else None
    if pair and pair.gain < 0:
        return Obstacle.BROKE
    standing = standing_of(before.results[key])
    if standing is Outcome.ERROR and pair and pair.after is not Outcome.PASSED:
        return Obstacle.NOT_RUN
    is_checked = pair and pair.same_checks and pair.after is Outcome.PASSED
    return Obstacle.UNCHECKED if standing is Outcome.PASSED and not is_checked else None


def differences(before: Run, after: Run) -> list[str]:
    """A line for each thing that is known to differ. A fix should have one."""
    old, new = _setting(before), _setting(after)
    return [
        f"{name}: {old.get(name) or 'none'} → {new.get(name) or 'none'}"
        for name in old | new
        if old.get(name, "") != new.get(name, "")
    ]


def _setting(run: Run) -> dict[str, str]:
    description: dict[str, Any] = run.description or {}
    # A run with no k leaves it to each case, whatever the target's default.
    defaults = {
        one["name"]: one.get("default") for one in description.get("options", ()) if one["name"] != "k"
    }
    options = defaults | run.options
    return {
        "target": run.address,
        # A branch has an environment of its own, so the two are one change.
        "revision": " ".join(filter(None, [description.get("version"), run.revision, run.python])),
        "set": str(run.version),
        "the target's k": str(description.get("k") or ""),
        "rubric judge": run.rubric_judge,
        **{f"option {name}": option_text(value) for name, value in options.items() if value is not None},
    }
