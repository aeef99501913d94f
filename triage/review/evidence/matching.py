"""Whether a text holds the fact."""

import re
from dataclasses import dataclass, replace

from evals.text import Kind
from triage.review.evidence import vocabulary
from triage.review.evidence.claims import Claim, Overlap
from triage.review.evidence.conflicts import find_conflict, own_words
from triage.review.evidence.shapes import Conflict, Marked
from triage.review.evidence.wording import Word, Wording, mark, read

HOLDS = 0.55
CLEARLY_HOLDS = 0.75
CLEARLY_LACKS = 0.35
_RELATED = 0.25
_PARAPHRASE = 0.6  # The strength of a match that rests on a citation or an embedding, not on words.
_CLOSE_IN_MEANING = 0.7
_CODE = re.compile(r"\w[_=]\w")


@dataclass(frozen=True)
class Fit:
    text: str
    overlap: Overlap
    strength: float  # How much of the fact it has, discounted if it is about something else.
    related: bool = False
    conflict: Conflict | None = None
    used: bool = False  # The answer repeats words that only this text supplied.
    opaque: bool = False  # It holds the fact in a code that no question would contain.

    @property
    def holds(self) -> bool:
        return self.strength >= HOLDS and not self.conflict

    @property
    def marked(self) -> Marked:
        return mark(self.text, (theirs for _, theirs in self.overlap.pairs))


def compare(claim: Claim, text: str, *, source: str = "", cited: bool = False, similarity: float = 0) -> Fit:
    """`source` is the user's statement of the fact, if the text was written from it or just after it."""
    wording = read(text)
    overlap = claim.overlap(wording)
    strength = overlap.share * _relevance(claim, wording, overlap) if overlap.share else 0.0
    own = own_words(claim, wording)
    shares_topic = bool(claim.fact.topics & wording.topics)
    solid = [ours for ours, _ in overlap.pairs if not ours.light]
    conflict = find_conflict(claim, wording, overlap)
    same_slot = bool(conflict and conflict.memory and claim.fragment and claim.on_topic(wording) >= 0.5)
    related = bool(strength >= _RELATED and solid) or same_slot or similarity >= _CLOSE_IN_MEANING
    used = is_used(wording, own, claim.answer)
    if conflict and conflict.memory and (overlap.pairs or shares_topic) and used:
        related = True
    if source and (cited or solid or shares_topic):
        fit = Fit(text, overlap, strength, True, conflict, used)
        if found := _written_from(claim, wording, read(source), fit, own):
            return found
    if similarity >= _CLOSE_IN_MEANING and strength < HOLDS and not _swapped(claim, overlap, own, wording):
        strength = _PARAPHRASE
    return Fit(text, overlap, strength, related, conflict if related else None, used)


def is_used(text: Wording, own: list[Word], answer: Wording) -> bool:
    repeated = [word for word in own if answer.find(word, text)[0] == 1]
    return any(word.kind is Kind.NAME for word in repeated) or 2 * len(repeated) >= len(own) > 0


def _relevance(claim: Claim, text: Wording, overlap: Overlap) -> float:
    """A fragment of a word or two turns up by chance, so the rest of the text must fit the question."""
    if not claim.fragment or not claim.context:
        return 1.0
    found = {ours for ours, _ in overlap.pairs}
    telling = sum(weight for word, weight in claim.words if word in found)
    mostly_the_fact = len(overlap.pairs) / max(len(text.solid), 1)
    return min(1.0, max(0.25 * telling + 0.2 + 1.2 * claim.on_topic(text), 2 * mostly_the_fact))


def _written_from(claim: Claim, text: Wording, source: Wording, fit: Fit, own: list[Word]) -> Fit | None:
    """Reads a memory against the statement that it came from: a paraphrase, or a botched copy."""
    if fit.holds or (fit.conflict and fit.conflict.memory and fit.overlap.pairs):
        return fit
    aside = [word for word in source.solid if not claim.fact.has(word, source)]
    if len(aside) > max(2, len(claim.fact.solid)):
        return None  # The message said much else, and the memory may be about that.
    if not fit.overlap.pairs and any(text.has(word, source) for word in aside):
        return None
    if _CODE.search(text.text) and not fit.overlap.pairs and not claim.on_topic(text):
        return replace(fit, strength=_PARAPHRASE, conflict=None, opaque=True)
    if fit.conflict:
        return fit
    if swapped := _swapped(claim, fit.overlap, [word for word in own if not source.has(word, text)], text):
        return replace(fit, conflict=swapped)
    return replace(fit, strength=_PARAPHRASE)


def _swapped(claim: Claim, overlap: Overlap, own: list[Word], text: Wording) -> Conflict | None:
    """A text that keeps the fact's frame, and has nothing or something else where its point was."""
    missing = [word for word in overlap.missing if not word.light]
    new = [word for word in own if word.key not in vocabulary.VAGUE]
    if not missing:
        return None
    frame_kept = any(ours.key == theirs.key for ours, theirs in overlap.pairs)
    # A statement's point comes last in English: "allergic to sesame", "plays the oboe".
    point_lost = missing[-1] == claim.fact.solid[-1] or missing[-1].kind is Kind.CHARACTER
    if new and not (frame_kept and point_lost):
        return None
    return Conflict(kind="detail", fact=_run(claim.fact, missing), memory=_run(text, new))


def _run(wording: Wording, words: list[Word]) -> str:
    return wording.text[words[0].start : words[-1].end] if words else ""
