"""Whether a text holds the fact."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from evals.reading.reader import HOLDS
from evals.reading.rules import vocabulary
from evals.reading.rules.claims import Claim, Overlap
from evals.reading.rules.conflicts import find_conflict, find_loss, find_swap, own_words
from evals.reading.rules.wording import MOST_CHARACTERS, Word, Wording, mark, read
from evals.reading.shapes import Difference, Marked
from evals.text import Kind

_RELATED = 0.25
_PARAPHRASE = 0.6  # The strength of a match that rests on a citation or an embedding, not on words.
_CLOSE_IN_MEANING = 0.65
_ONE_STATEMENT = 12  # Words.
_ITEM = re.compile(r"[^;；\n]+")
_MOST_ITEMS = 200
_CODE = re.compile(r"\w[_=]\w")


@dataclass(frozen=True)
class Fit:
    text: str
    overlap: Overlap
    strength: float  # How much of the fact it has, discounted if it is about something else.
    related: bool = False
    conflict: Difference | None = None
    used: bool = False  # The answer repeats words that only this text supplied.
    opaque: bool = False  # It holds the fact in a code that no question would contain.

    @property
    def holds(self) -> bool:
        return self.strength >= HOLDS and not self.conflict

    @property
    def contradicts(self) -> bool:
        """Whether it is the same statement with one other value: not just another person's birthday."""
        if not self.conflict or not self.conflict.memory or self.conflict.kind == "detail":
            return False
        differing = {word.kind for word in self.overlap.missing if not word.light}
        return self.conflict.kind == "negation" or len(differing) == 1

    @property
    def marked(self) -> Marked:
        return mark(self.text, (theirs for _, theirs in self.overlap.pairs))


def compare(claim: Claim, text: str, *, source: str = "", cited: bool = False, similarity: float = 0) -> Fit:
    """`source` is the user's statement of the fact, if the text was written from it or just after it."""
    wording = _best_item(claim, text)
    overlap = claim.overlap(wording)
    strength = _strength(claim, wording, overlap, cited=cited)
    own = own_words(claim, wording)
    shares_topic = bool(claim.fact.topics & wording.topics)
    solid = [ours for ours, _ in overlap.pairs if not ours.light]
    conflict = find_conflict(claim, wording, overlap)
    same_slot = bool(conflict and conflict.memory and claim.fragment and claim.on_topic(wording) >= 0.5)
    related = bool(strength >= _RELATED and solid) or same_slot or similarity >= _CLOSE_IN_MEANING
    flipped = bool(conflict and conflict.kind == "negation")
    used = is_used(wording, own or (wording.solid if flipped else []), claim.answer)
    if conflict and conflict.memory and (overlap.pairs or shares_topic or conflict.kind == "detail") and used:
        related = True
    if source and (
        cited or shares_topic or any(read(source).find(word, wording)[0] for word in wording.solid) or solid
    ):
        fit = Fit(text, overlap, strength, True, conflict, used)
        if found := _written_from(claim, wording, read(source), fit, own):
            return found
    if similarity >= _CLOSE_IN_MEANING and strength < HOLDS:
        conflict = conflict or find_swap(claim, wording, overlap, own) or find_loss(claim, overlap, own)
        strength = max(strength, _PARAPHRASE * claim.subject_fit(wording))
    return Fit(text, overlap, strength, related, conflict if related else None, used)


def _best_item(claim: Claim, text: str) -> Wording:
    """Of a summary that lists several facts, only the nearest. The rest is blanked, which keeps offsets."""
    items = list(islice(_ITEM.finditer(text[:MOST_CHARACTERS]), _MOST_ITEMS))
    if len(items) < 3 or len(items) == _MOST_ITEMS:
        return read(text)
    best = max(items, key=lambda item: claim.overlap(read(item[0])).share)
    return read(" " * best.start() + best[0])


def is_used(text: Wording, own: list[Word], answer: Wording) -> bool:
    repeated = [word for word in own if word.key not in vocabulary.VAGUE and answer.find(word, text)[0] == 1]
    return any(word.kind is Kind.NAME for word in repeated) or 2 * len(repeated) >= len(own) > 0


def has_news(claim: Claim, overlap: Overlap) -> bool:
    return any(not ours.light and not claim.question.has(ours, claim.fact) for ours, _ in overlap.pairs)


def _strength(claim: Claim, text: Wording, overlap: Overlap, *, cited: bool) -> float:
    """A fragment of a word or two turns up by chance, so the rest of the text must fit the question."""
    if not claim.fragment or not claim.context or not overlap.share:
        return overlap.share
    found = {ours for ours, _ in overlap.pairs}
    telling = sum(weight for word, weight in claim.words if word in found)
    topic = claim.on_topic(text)
    mostly_the_fact = len(overlap.pairs) / max(len(text.solid), 1)
    relevance = min(1.0, max(0.25 * telling + 0.2 + topic + 0.2 * cited, 2 * mostly_the_fact))
    # A good part of the fact, in a text that answers the question, is the fact in other words.
    rest = (1 - overlap.share) * min(overlap.share, 0.5) * (topic + 0.3 * cited)
    return (overlap.share + rest) * relevance * claim.subject_fit(text)


def _written_from(claim: Claim, text: Wording, source: Wording, fit: Fit, own: list[Word]) -> Fit | None:
    """Reads a memory against the statement that it came from: a paraphrase, or a botched copy."""
    if fit.conflict and fit.conflict.memory and (fit.overlap.pairs or fit.used):
        return fit
    aside = [word for word in source.solid if not claim.fact.has(word, source)]
    if len(aside) > max(3, len(claim.fact.solid)) or len(source.solid) > _ONE_STATEMENT:
        return None  # The message said much else, and the memory may be about that.
    new = [word for word in own if not source.has(word, text)]
    if fit.holds:
        return replace(fit, conflict=find_swap(claim, text, fit.overlap, new))
    rejected = (w for w in aside if w.against and (kept := text.by_key.get(w.key)) and not kept.against)
    if fit.used and (wrong := next(rejected, None)):
        # Of "tea, not coffee" it kept the coffee.
        return replace(
            fit, conflict=Difference(kind="detail", fact=claim.fact.text, memory=source.written(wrong))
        )
    echoed = {word.clause for word in aside if text.has(word, source)}
    if echoed and all(ours.light for ours, _ in fit.overlap.pairs):
        # It has other words of the message. From the fact's own clause, they are the topic without the point.
        beside = echoed & {word.clause for word in source.solid if word not in aside}
        return replace(fit, conflict=find_loss(claim, fit.overlap, [])) if beside else None
    if _CODE.search(text.text) and not fit.overlap.pairs and not claim.on_topic(text):
        return replace(fit, strength=_PARAPHRASE, conflict=None, opaque=True)
    conflict = fit.conflict or find_swap(claim, text, fit.overlap, new)
    conflict = conflict or find_loss(claim, fit.overlap, [] if fit.used and fit.overlap.pairs else new)
    if conflict:
        return replace(fit, conflict=conflict)
    return replace(fit, strength=_PARAPHRASE * claim.subject_fit(text))
