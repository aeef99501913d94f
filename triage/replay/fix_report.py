"""A fix, arranged for its page."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from evals.diagnosis.table import handling_of
from evals.drafts.expectations import TAKES_PHRASE
from evals.runs.checks import labelled
from evals.runs.rates import PASSES_TO_CLEAR, standing_of
from evals.runs.results import CaseResult, Outcome
from triage.harvest.models import Case
from triage.projects.models import Member
from triage.replay.blindness import withheld_tests
from triage.replay.decisions import ReadAnswer, answers_to_read
from triage.replay.fixes import proof_of
from triage.replay.fixes.proof import Obstacle, differences
from triage.replay.models import Fix, Run
from triage.replay.run_report import rows_of, squeezed
from triage.review.records import withheld_among

_HARMED_SHOWN = 20
ADVICE = {
    Obstacle.ERRED: "An error says nothing about a test or a change. Read it below, mend it, and replay.",
    Obstacle.SKIPPED: "Replay from the start, with a target that has the operation named below.",
    Obstacle.NOT_REPRODUCED: "Mend such a test and replay from the start, or leave its case out.",
    Obstacle.NOT_RUN: "Replay from the start.",
    Obstacle.REWRITTEN: "Replay from the start.",
    Obstacle.LUCKY: f"Replay the change with at least {PASSES_TO_CLEAR} attempts at each case.",
    Obstacle.NOT_FIXED: "Try another change, or leave the case out. If the target is right in other words, "
    "add them to the test.",
}


@dataclass(frozen=True)
class Seen:
    """What one of the fix's runs made of a case."""

    result: CaseResult
    answers: list[ReadAnswer]

    @property
    def is_unread(self) -> bool:
        """Whether its outcome turns on an answer that nobody has read."""
        return self.result.outcome is Outcome.SKIPPED and self.result.awaits_member


@dataclass(frozen=True)
class CaseRow:
    """One of the fix's cases. With no `key` it has no test, and `problem` says why."""

    case: Case
    key: str = ""
    checks: tuple[tuple[str, str], ...] = ()
    before: Seen | None = None
    after: Seen | None = None
    problem: str = ""
    takes_phrase: bool = False

    @property
    def is_unread(self) -> bool:
        return any(seen and seen.result.awaits_member for seen in (self.before, self.after))

    @property
    def can_confirm(self) -> bool:
        """Whether it has new answers, which only a member can judge."""
        old, new = (
            {one.text for one in seen.answers} if seen else set() for seen in (self.before, self.after)
        )
        return bool(old and new) and not old & new


def fix_report(fix: Fix, member: Member) -> dict[str, Any]:
    hidden, hidden_keys = withheld_among(fix.cases.all(), member), withheld_tests(fix.set_id, member)
    keys = {test.case_id: test.key for test in fix.tests()}
    tests = fix.set.cases
    refusals = dict(fix.drafts.values_list("case", "refusal"))
    before, after = _seen(fix.before, keys.values()), _seen(fix.after, keys.values())
    ended = fix.after if fix.after and fix.after.finished else None
    outage = None if fix.verified else _outage(ended or fix.before)
    # With the target down, nothing is known against any test.
    obstacles = {} if fix.verified or outage else proof_of(fix).obstacles
    lines = []
    for case in fix.cases.exclude(pk__in=hidden).select_related("question", "user").order_by("pk"):
        if (key := keys.get(case.pk, "")) in tests:
            checks, problem = tuple(labelled(tests[key].expect)), obstacles.get(key, "")
            lines.append(CaseRow(case, key, checks, before.get(key), after.get(key), problem))
        elif fix.verified:
            lines.append(CaseRow(case, problem="Its test was removed from the set, so nothing guards it."))
        else:
            lines.append(_untested(case, refusals.get(case.pk)))
    ran = set(ended.results.values_list("key", flat=True)) - hidden_keys if ended else set()
    harmed = [key for key in obstacles if key not in keys.values() and key in ran][:_HARMED_SHOWN]
    kinds = set(obstacles.values())
    return {
        "lines": lines,
        "withheld": len(hidden),
        "tested": len(keys),
        "untested": sum(not line.key for line in lines),
        "has_undrafted": any(not line.key and line.case.pk not in refusals for line in lines),
        "reproduced": sum(standing_of(seen.result) is Outcome.FAILED for seen in before.values()),
        "passing": sum(standing_of(seen.result) is Outcome.PASSED for seen in after.values()),
        "unread_before": sum(seen.is_unread for seen in before.values()),
        "unread_after": sum(seen.is_unread for seen in after.values()),
        "outage": outage,
        "obstacles": dict(Counter(obstacles.values())),
        "is_only_unread": kinds == {Obstacle.UNREAD},
        "advice": list(dict.fromkeys(advice for kind, advice in ADVICE.items() if kind in kinds)),
        "harmed": rows_of(ended, [("", key) for key in harmed]) if ended else [],
        "differences": differences(fix.before, ended) if fix.before and ended and not outage else [],
        "squeezed": squeezed(ended) if ended else [],
        # The set has changed since the before run.
        "is_outdated": bool(fix.before and fix.before.version.hash != fix.set.hash),
    }


def _seen(run: Run | None, keys: Collection[str]) -> dict[str, Seen]:
    if not (run and run.finished):
        return {}
    cases = run.version.cases
    results = run.with_decisions({row.key: row.content for row in run.results.filter(key__in=keys)})
    return {key: Seen(one, answers_to_read(run.project, cases[key], one)) for key, one in results.items()}


def _outage(run: Run | None) -> tuple[Run, str] | None:
    """The run and the reason, if its target met every case with an error."""
    if not (run and run.totals.get("errors") == run.size and (first := run.results.first())):
        return None
    gaps = first.content.telling_attempt.seen.gaps.values()
    return next(((run, gap.reason) for gap in gaps if gap.outcome is Outcome.ERROR), None)


def _untested(case: Case, refusal: str | None) -> CaseRow:
    takes_phrase = handling_of(case.stage, case.cause).check in TAKES_PHRASE
    return CaseRow(case, problem=refusal or "It has no test in the set.", takes_phrase=takes_phrase)
