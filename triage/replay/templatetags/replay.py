"""Lets the case screen, which belongs to an earlier step, show what became of its case here."""

from typing import Any

from django import template

from evals.runs.checks import labelled
from triage.harvest.models import Case
from triage.replay.drafts import DEFAULT_SET, settling_evidence
from triage.replay.drafts.expectations import fact_phrase, layer_of, takes_phrase
from triage.replay.models import Result

register = template.Library()


@register.simple_tag
def regression_panel(case: Case) -> dict[str, Any]:
    origin = case.regression_cases.filter(removed=False).select_related("set").first()
    if origin:
        results = Result.objects.filter(run__version__set=origin.set, key=origin.key).defer("document")
        checks = labelled(origin.set.case(origin.key).expect)
        return {"origin": origin, "checks": checks, "last": results.order_by("run_id").last()}
    layer, evidence = layer_of(case.stage, case.cause), settling_evidence(case)
    if layer is None or evidence is None:
        return {}
    names = list(case.project.sets.order_by("-changed").values_list("name", flat=True))
    asks = takes_phrase(layer, case.cause)
    return {
        "layer": layer,
        "sets": names or [DEFAULT_SET],
        "takes_phrase": asks,
        "phrase": fact_phrase(evidence) if asks else "",
    }
