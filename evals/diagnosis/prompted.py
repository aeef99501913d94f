"""Looks for the fact in what the model was given for the answer."""

import json
import re
from dataclasses import dataclass, field, replace

from evals.diagnosis.evidence import PromptLine, PromptSummary
from evals.diagnosis.recalled import NEARLY_AS_GOOD, Ranking, Slot
from evals.diagnosis.stored import Comparer, Stored
from evals.history import Label, State
from evals.reading.reader import Holding, Says
from evals.reading.situation import Situation

_SHOWN = 5
_AFTER_A_WORD = re.compile(r"[^\W\d] \Z")


@dataclass(frozen=True)
class InPrompt:
    is_whole: bool
    holder: Slot | None = None
    """The memory, the statement or the earlier turn by which the model had the fact."""
    lacks_it: bool = False
    """With no holder, it may still be there: in other words, or in a part that is not on record."""
    memories: list[Slot] = field(default_factory=list)
    """Those of the store that it has, in its order."""
    near: list[Holding] = field(default_factory=list)
    has_history: bool = True

    @property
    def may_have_it(self) -> bool:
        return _any_undecided(self.near)

    def shown(self) -> PromptSummary:
        held = self.holder.fit if self.holder else None
        lines = [PromptLine(text=held.text, spans=held.spans, holds=True)] if held else []
        near = (fit for fit in self.near if not (held and held.text in fit.text))
        lines += [PromptLine(text=fit.text, spans=fit.spans) for fit in near]
        return PromptSummary(whole=self.is_whole, lines=tuple(lines[:_SHOWN]))


def look_in_prompt(
    situation: Situation, comparer: Comparer, stored: Stored, rankings: list[Ranking]
) -> tuple[InPrompt | None, list[Ranking]]:
    """Also returns the recalls, with the results that hold the fact marked if the prompt lacks it."""
    prompt = situation.prompt
    if prompt is None or (not prompt.text and rankings):  # Results go somewhere, so that part is missing.
        return None, rankings
    reader, best = comparer.reader, stored.holder.fit if stored.holder else None
    template = prompt.template(reader.sought.sources)
    # Some apps pass their memories off as a turn.
    text = _plain(f"{prompt.text}\n{prompt.turns}")
    memories = _stored_in(text, _plain(template), situation, comparer, best)
    near = reader.in_prompt(prompt.text, template)
    least = NEARLY_AS_GOOD * best.strength if best else 0.0
    returned = [slot for ranking in rankings for slot in ranking.slots if slot.holds and not slot.cut_short]
    holders = [
        *(slot for slot in returned if _places(slot.label.text, text)),
        *(slot for slot in memories if slot.holds),
        *(_slot(fit) for fit in near if fit.holds and fit.strength >= least and comparer.chosen is None),
    ]
    # The question is one turn before the answer.
    earlier = [
        (turns, one) for one in reader.sought.sources if (turns := situation.turns_since(one) or 0) > 0
    ]
    holders += [
        _slot(reader.holds(one.text, source=None, cited=False))
        for turns, one in earlier
        if turns <= (prompt.history or 0) + 1
    ]
    may_paraphrase = not best and _any_undecided(near)
    # The assistant may have repeated it in an earlier turn.
    may_paraphrase |= bool(prompt.turns) and reader.holds(prompt.turns, source=None, cited=False).is_clear
    lacks_it = prompt.is_whole and not (holders or may_paraphrase or (earlier and prompt.history is None))
    if lacks_it:
        rankings = [replace(one, slots=list(map(_left_out, one.slots))) for one in rankings]
    holder = replace(holders[0], sent={}) if holders else None
    return InPrompt(prompt.is_whole, holder, lacks_it, memories, near, prompt.history != 0), rankings


def _stored_in(
    text: str, template: str, situation: Situation, comparer: Comparer, best: Holding | None
) -> list[Slot]:
    then = situation.history.store(situation.answer.time) if situation.answer.time else []
    found = [
        (places, held) for held in then if held.state is State.LIVE and (places := _places(held.text, text))
    ]
    least, slots = NEARLY_AS_GOOD * best.strength if best else 0.0, list[Slot]()
    for rank, (places, held) in enumerate(sorted(found, key=lambda pair: pair[0]), 1):
        fit = comparer.fit(held.id, held.text, held.version.content)
        holds = fit.holds and fit.strength >= least
        if holds and len(places) <= len(_places(held.text, template)):
            continue  # The template has its words, perhaps as an example.
        if all(_AFTER_A_WORD.search(text[max(0, place - 2) : place]) for place in places):
            fit = replace(fit, doubtful=True)  # It may be the end of a statement about someone else.
        slots.append(Slot(Label(rank, held.id, held.text, held), {}, fit, holds))
    return slots


def _places(memory: str, text: str) -> list[int]:
    """Where the prompt has these very words, perhaps inside JSON. A lone word is anywhere."""
    for form in map(_plain, (memory, json.dumps(memory, ensure_ascii=False)[1:-1])):
        if (" " in form or not form.isascii()) and form in text:
            return [found.start() for found in re.finditer(rf"{re.escape(form)}(?![a-z])", text)]
    return []


def _any_undecided(fits: list[Holding]) -> bool:
    return any(fit.says is Says.CANNOT_TELL for fit in fits)


def _plain(text: str) -> str:
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _slot(fit: Holding) -> Slot:
    return Slot(Label(0, "", fit.text), {}, fit, holds=True)


def _left_out(slot: Slot) -> Slot:
    return replace(slot, sent={**slot.sent, "injected": False}) if slot.holds else slot
