"""Step three: did the answer use the fact properly?"""

from evals.diagnosis.lookup import Lookup, StepResult, failed, quote
from evals.diagnosis.recalled import Slot
from evals.reading.rules.claims import Claim
from evals.reading.rules.matching import CLEARLY_HOLDS, compare
from evals.text import abstains


def check_judgement(lookup: Lookup, claim: Claim, slot: Slot) -> StepResult:
    memory, answer = quote(slot.label.text), lookup.situation.answer.text
    if not slot.injected:
        reason = f"The search returned {memory}, but it was left out of the prompt."
        return failed("cut_from_prompt", "It never reached the prompt", reason)
    if abstains(answer):
        reason = f"The assistant said that it did not know, though {memory} was in its prompt."
        return failed("needless_abstention", "In the prompt, yet it did not know", reason)
    fit = compare(claim, answer)
    repeats_it = fit.overlap.share >= CLEARLY_HOLDS
    if repeats_it and not fit.conflict and not lookup.situation.correction:
        reason = (
            "The fact was stored, found and given in the answer, so the complaint is about something else."
        )
        return StepResult("ok", "The answer gives the fact", "not_memory", reason, sure=False)
    if other := next((s for s in lookup.slots if s.used and s.injected and not s.holds), None):
        reason = f"The prompt held {memory}, but the answer followed {quote(other.label.text)}."
        return failed("distracted", "Another memory won", reason, sure=False)
    news = [pair for pair in fit.overlap.pairs if not claim.question.has(pair[0], claim.fact)]
    garbled = (
        fit.conflict and fit.conflict.kind in ("number", "date") and any(ours.detail for ours, _ in news)
    )
    if garbled or (repeats_it and len(claim.fact.solid) > 1):
        reason = f"The answer drew on {memory} and got it wrong."
        return failed("misread", "Used, but wrongly", reason, sure=False)
    return failed(
        "ignored", "In the prompt, and unused", f"The prompt held {memory}, and the answer ignored it."
    )
