"""Takes the three steps in order, and suggests the cause of the first that failed."""

from typing import NamedTuple

from evals.diagnosis import shortcuts
from evals.diagnosis.evidence import Stage, Step, Suggestion
from evals.diagnosis.extraction import check_extraction
from evals.diagnosis.judgement import check_judgement
from evals.diagnosis.lookup import Lookup, StepResult, unknown
from evals.diagnosis.retrieval import NEED_FACT, check_recalls_alone, check_retrieval

_STAGES: tuple[Stage, ...] = ("extraction", "retrieval", "judgement")
# Where a finding that skips the steps belongs.
_STEP_OF = {"incomplete_cascade": 0, "written_wrong": 0, "failed_abstention": 2}
_NOT_REACHED = StepResult("not_reached", "Not reached")
_NO_FACT = unknown(
    "No fact to look for",
    "Nothing says what the assistant should have known, so name the fact or pick a message.",
    NEED_FACT,
)


class Conclusion(NamedTuple):
    steps: list[Step]
    suggestion: Suggestion


def conclude(lookup: Lookup) -> Conclusion:
    taken = _take_steps(lookup)
    steps = [Step(outcome=one.outcome, summary=one.summary) for one in [*taken, *[_NOT_REACHED] * 3][:3]]
    decisive = next((one for one in taken if one.cause), None) or next(one for one in taken if one.need)
    stage: Stage = "none" if decisive.cause else "unknown"
    if decisive.outcome == "failed":
        stage = _STAGES[taken.index(decisive)]
    stated = lookup.settled.fact is not None and lookup.settled.fact.stance == "stated"
    return Conclusion(
        steps,
        Suggestion(
            stage=stage,
            cause=decisive.cause,
            memory=lookup.memory if stated else None,
            sure=all(one.sure for one in taken) and not lookup.settled.guessed,
            reason=decisive.reason,
            need=decisive.need,
        ),
    )


def _take_steps(lookup: Lookup) -> list[StepResult]:
    fact, claim = lookup.settled.fact, lookup.settled.claim
    if finding := shortcuts.before_the_steps(lookup):
        return _placed(finding)
    if not fact or not claim:
        misled = any(slot.label.ghost and slot.used for slot in lookup.slots)
        if lookup.situation.comment and not lookup.settled.claims_told and not misled:
            return _placed(shortcuts.NOT_ABOUT_MEMORY)
        finding = check_recalls_alone(lookup)
        return _placed(finding._replace(sure=False)) if finding else [_NO_FACT] * 3
    if fact.stance == "forgotten":
        return _placed(shortcuts.not_forgotten(lookup))
    if fact.stance == "denied":
        return _placed(shortcuts.disowned(lookup))

    extraction = check_extraction(lookup)
    unseen = extraction.cause == "not_written" or (extraction.outcome == "unknown" and not lookup.memory)
    if unseen and (finding := shortcuts.never_said(lookup)):
        return _placed(finding)
    if extraction.cause:
        return [extraction]
    retrieval = check_retrieval(lookup)
    if extraction.outcome == "unknown" and retrieval.cause not in (None, "not_searched"):
        retrieval = StepResult("unknown", "Not returned, but it may not have been stored")
    if retrieval.outcome == "ok" and lookup.returned:
        return [extraction, retrieval, check_judgement(lookup, claim, lookup.returned)]
    if retrieval.outcome == "unknown":
        return [extraction, retrieval, StepResult("unknown", "Not known to have reached the prompt")]
    return [extraction, retrieval]


def _placed(finding: StepResult) -> list[StepResult]:
    """The steps for a finding that was made without them. Those before it are cleared of this fault."""
    if finding.outcome != "failed":
        return [finding] * 3
    return [StepResult("ok", "Nothing points to this step")] * _STEP_OF.get(finding.cause or "", 1) + [
        finding
    ]
