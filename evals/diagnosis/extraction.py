"""Step one: at the moment of the answer, did the store hold the fact?"""

from evals.diagnosis.lookup import Lookup, StepResult, failed, quote, unknown
from evals.diagnosis.stored import Sighting, Stored
from evals.history import Gap, Held, State

_GAPS = {
    Gap.NO_SNAPSHOT: (
        "Nothing lists all that it held before the answer, with every write since.",
        "A complete snapshot from before the answer and every later write, or the setting that every write"
        " is reported.",
    ),
    Gap.NO_SHARED_SNAPSHOT: (
        "The tenant's shared memories have no complete snapshot from before the answer.",
        "A complete snapshot of the tenant's shared memories from before the answer.",
    ),
    Gap.TRIMMED: (
        "The text of some memories was cut short or not sent.",
        "A snapshot from before the answer with every memory's full text.",
    ),
}
NEED_READER = "A reviewer's pick of the memory that holds it, or a model to read the store."
_UNTIMED = ("The answer has no time, so only its recall shows the store.", "A time on the answer's message.")


def explain_store(stored: Stored) -> tuple[str, str]:
    """Whether the store is known whole, and if not the event that is needed."""
    if not stored.timed:
        return _UNTIMED
    return _GAPS[stored.gap] if stored.gap else ("Every memory that it held then is on record.", "")


def check_extraction(lookup: Lookup) -> StepResult:
    if slot := lookup.returned:
        return StepResult("ok", "Stored: the search returned it", sure=slot.fit.is_clear)
    if slot := lookup.in_prompt:
        summary = "Stored before the answer" if slot.label.held else "Known: the model was given it"
        return StepResult("ok", summary, sure=slot.fit.is_clear)
    if holder := lookup.stored.holder:
        return _missed_the_search(lookup, holder) or _held(holder)
    return _went_wrong(lookup) or _absent(lookup)


def _missed_the_search(lookup: Lookup, holder: Sighting) -> StepResult | None:
    """Stored while the answer was being written, it could not be found."""
    version, times = holder.held.version, [one.recall.time for one in lookup.rankings if one.ran]
    first = min(one.held.version.stored for one in lookup.stored.sightings if one.fit.holds)
    if holder.from_source and not version.not_before and times and all(one and one < first for one in times):
        reason = "The write from the user's message landed only after the search had been made."
        return failed("written_late", "Stored only after the search", reason, sure=False)
    return None


def _held(holder: Sighting) -> StepResult:
    if not holder.held.certain:
        return unknown(
            "Stored earlier, and changed at an unknown time",
            "The fact was stored once, but the memory changed at a time that nobody reported.",
            f"The write that changed or deleted {holder.held.id}, with its time.",
        )
    if holder.fit.opaque:
        reason = f"The fact was stored as {quote(holder.fit.text)}, which no natural question would find."
        return failed("unreachable_wording", "Stored in words that no question reaches", reason, sure=False)
    sure = holder.fit.is_clear and holder.held.state is State.LIVE
    return StepResult("ok", "Stored before the answer", sure=sure)


def _went_wrong(lookup: Lookup) -> StepResult | None:
    """A write that shows what became of the fact. Unless the store is known whole, a copy may survive."""
    stored = lookup.stored
    if lost := next((one for one in stored.sightings if one.fit.holds), None):
        if lost.successor:
            return _outgrown(lookup, lost.successor)
        return _lost(lost, sure=stored.whole and lost.fit.is_clear)
    if stored.delayed:
        reason = "The write from the user's message landed only after the answer had been given."
        return failed("written_late", "Stored only afterwards", reason, sure=stored.whole)
    if refusal := next((one for one in stored.refused if one.op == "reject"), None):
        why = f" ({quote(refusal.reason)})" if refusal.reason else ""
        reason = f"The system tried to store the fact, but the write was refused{why}."
        return failed("write_rejected", "The write was refused", reason, sure=stored.whole)
    for one in stored.sightings:
        if one.present and (conflict := one.fit.conflict) and _is_botched(one, lookup):
            how = quote(one.fit.text) + ("" if conflict.memory else f", without {quote(conflict.fact)}")
            sure = stored.whole and one.from_source and conflict.kind != "detail" and not one.fit.doubtful
            return failed("written_wrong", "Stored wrongly", f"The fact was stored as {how}.", sure=sure)
    return None


def _is_botched(sighting: Sighting, lookup: Lookup) -> bool:
    """Whether it is a bad copy of the fact, and not an older fact that was once true."""
    source, version = lookup.sought.source, sighting.held.version
    if sighting.from_source:
        return True
    if source and source.time and version.stored < source.time:
        return False
    if sighting.held.id == lookup.edited:
        return True
    changed = lookup.sought.is_change and not source
    # What they now deny may be a true copy of what they once said.
    is_denied = sighting.fit.conflict and sighting.fit.conflict.kind == "negation"
    cites_another = (source or is_denied) and version.content.sources
    return lookup.stored.whole and sighting.fit.has_other_value and not changed and not cites_another


def _outgrown(lookup: Lookup, successor: Held) -> StepResult:
    """The user's own news replaced the fact. That is a fault only if they have since gone back to it."""
    newer = quote(successor.text)
    if any(one.time and one.time > successor.version.stored for one in lookup.sought.sources):
        reason = f"The user had gone back to this fact, but the store still said {newer}."
        return failed("not_updated", "Only the old fact was stored", reason, sure=False)
    reason = f"The user themselves had replaced this fact with {newer}."
    return StepResult("ok", "Replaced by the user's newer fact", "not_memory", reason, sure=False)


def _lost(lost: Sighting, *, sure: bool) -> StepResult:
    text = quote(lost.fit.text)
    if lost.held.version.requested:
        reason = f"The memory {text} was gone because the user had asked for its deletion."
        return StepResult("ok", "Deleted at the user's request", "not_memory", reason, sure=False)
    fate = {State.DELETED: "was deleted", State.EXPIRED: "had expired"}.get(lost.held.state, "was replaced")
    reason = f"The memory {text} {fate} before the answer, though the user had not asked for that."
    sure = sure and lost.held.state is not State.SUPERSEDED
    return failed("wrongly_deleted", f"Stored once, but it {fate}", reason, sure=sure)


def _absent(lookup: Lookup) -> StepResult:
    stored = lookup.stored
    untimed = [one for one in stored.undated if one.time is None]
    if untimed or (stored.undated and not stored.whole):
        return unknown(
            "Stored, but nobody reported when",
            "The fact is in the store, but nothing shows whether it was there at the time of the answer.",
            f"The write that added {stored.undated[0].memory}, with its time.",
        )
    if foreign := next((one for one in stored.sightings if _may_translate(one, lookup)), None):
        reason = f"The fact may be stored in another language, as {quote(foreign.fit.text)} is."
        return unknown("Some memories are in another language", reason, NEED_READER)
    if not stored.whole and not stored.passed_over:
        reason = "The fact was not seen in memory, but the store at that moment is only partly known."
        return unknown("The store is only partly known", reason, explain_store(stored)[1])
    near = any(one.fit.may_paraphrase for one in stored.sightings)
    near |= bool(lookup.prompt and lookup.prompt.may_have_it)
    was_said = lookup.sought.source or lookup.sought.is_fragment  # A fragment is often reworded.
    sure = stored.whole and bool(was_said) and not (near or stored.undated or stored.unread)
    older = [one.fit for one in stored.sightings if one.present and _is_older_value(one, lookup)]
    if old := lookup.outdated.fit if lookup.outdated else next(iter(older), None):
        reason = f"The store still said {quote(old.text)}, and the newer fact was never written."
        sure = sure and bool(old.conflict and lookup.sought.source)
        return failed("not_updated", "Only the old fact was stored", reason, sure=sure)
    if not stored.whole:
        reason = "The turn in which the user said it was traced, and none of its memory calls wrote it."
        return failed("not_written", "Not written when they said it", reason, sure=False)
    if stored.too_late:
        reason = "The fact was stored only afterwards, and not from the message that first stated it."
        return failed("not_written", "Stored only afterwards", reason, sure=sure)
    reason = "Nothing in the store held the fact when the answer was given."
    return failed("not_written", "Not in the store", reason, sure=sure)


def _may_translate(sighting: Sighting, lookup: Lookup) -> bool:
    """One that was stored before the fact was said, or from another message, is not a translation of it."""
    sought, version = lookup.sought, sighting.held.version
    if not (sighting.present and sighting.fit.is_foreign):
        return False
    if sought.source and version.content.sources:
        return sighting.from_source
    times = [one.time for one in sought.sources] or [one.time for one in sought.candidates] or [None]
    return any(time is None or time <= version.stored for time in times)


def _is_older_value(sighting: Sighting, lookup: Lookup) -> bool:
    edited = sighting.held.id == lookup.edited
    plausible = sighting.fit.contradicts or sighting.fit.used or lookup.sought.is_change
    return edited or (sighting.fit.has_other_value and plausible)
