"""The rule that ties three steps to a stage: the first that failed is the stage."""

from collections.abc import Mapping

from evals.errors import Refused
from triage.review.models import STEPS, Stage

OUTCOMES = ("ok", "failed", "unknown")


def check_steps(steps: Mapping[str, str], stage: str) -> None:
    """Refuses steps that do not lead to the stage. Steps that were not taken may be left out."""
    for step, outcome in steps.items():
        if step not in STEPS or outcome not in OUTCOMES:
            raise Refused("The steps are extraction, retrieval and judgement, each ok, failed or unknown.")
    failed = next((step for step in STEPS if steps.get(step) == "failed"), None)
    if stage in STEPS and failed is None:
        raise Refused(f"That cause belongs to {stage}, so mark the {stage} step as failed.")
    if stage == Stage.UNKNOWN:
        first_not_ok = next((step for step in STEPS if steps.get(step) != "ok"), None)
        if first_not_ok is None:
            raise Refused("All three steps are ok, so choose a cause that is not a memory fault.")
        if first_not_ok != failed:
            return
    if failed and failed != stage:
        raise Refused(f"The first step that failed is {failed}, so choose one of its causes.")


def steps_to(stage: str) -> dict[str, str]:
    """The plainest steps that lead to a stage."""
    if stage not in STEPS:
        return {}
    return {**dict.fromkeys(STEPS[: STEPS.index(Stage(stage))], "ok"), stage: "failed"}
