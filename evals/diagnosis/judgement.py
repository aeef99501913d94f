"""Step three: did the answer use the fact properly?"""

from evals.diagnosis.lookup import Lookup, StepResult, failed, quote
from evals.diagnosis.recalled import Slot
from evals.reading.reader import Says


def check_judgement(lookup: Lookup, slot: Slot) -> StepResult:
    memory, respect = quote(slot.label.text), lookup.respect
    if slot.cut_short:
        reason = f"The search returned the right memory, but only as {memory}, without the fact."
        return failed("cut_from_prompt", "Its text was cut short", reason, sure=False)
    if not slot.injected:
        reason = f"The search returned {memory}, but it was left out of the prompt."
        return failed("cut_from_prompt", "It never reached the prompt", reason)
    if respect.abstains:
        reason = f"The assistant said that it did not know, though {memory} was in its prompt."
        return failed("needless_abstention", "In the prompt, yet it did not know", reason)
    if respect.says is Says.YES and not lookup.was_corrected:
        reason = (
            "The fact was stored, found and given in the answer, so the complaint is about something else."
        )
        return StepResult("ok", "The answer gives the fact", "not_memory", reason, sure=False)
    if other := next((s for s in lookup.slots if s.fit.used and s.injected and not s.holds), None):
        reason = f"The prompt held {memory}, but the answer followed {quote(other.label.text)}."
        return failed("distracted", "Another memory won", reason, sure=False)
    if respect.draws_on_it:
        reason = f"The answer drew on {memory} and got it wrong."
        return failed("misread", "Used, but wrongly", reason, sure=False)
    if respect.says is Says.YES:
        reason = f"The answer seems to follow {memory}, and yet the user corrected it."
        return failed("misread", "Used, yet corrected", reason, sure=False)
    return failed(
        "ignored", "In the prompt, and unused", f"The prompt held {memory}, and the answer ignored it."
    )
