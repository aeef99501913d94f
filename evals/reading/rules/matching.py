"""Whether a text holds the fact."""

import re
from dataclasses import replace
from itertools import islice, pairwise

from evals.reading.reader import CLEARLY_HOLDS, CLEARLY_LACKS, HOLDS, Holding, Says
from evals.reading.rules import vocabulary
from evals.reading.rules.claims import Claim, Overlap
from evals.reading.rules.conflicts import find_conflict, find_loss, find_swap, is_moot, own_words
from evals.reading.rules.wording import MOST_CHARACTERS, Word, Wording, mark, read
from evals.reading.shapes import Difference
from evals.text import Kind

_RELATED = 0.25
PARAPHRASE = 0.6  # The strength of a match that rests on a citation or an embedding, not on words.
_CLOSE_IN_MEANING = 0.65
_ONE_STATEMENT = 12  # Words.
_ITEM = re.compile(r"[^;；\n]+")
_MOST_ITEMS = 200
_PASSAGE = 240  # Characters.
_SENTENCE_END = re.compile(r"[.!?] (?=[A-Z])|[。！？]")
_CODE = re.compile(r"\w[_=]\w")


def compare(
    claim: Claim, text: str, *, source: str | None = None, cited: bool = False, similarity: float = 0
) -> Holding:
    """`source` is the user's statement of the fact, if the text was written from it or just after it."""
    whole, item = read(text), best_item(claim, text)
    overlap, own = claim.overlap(item), own_words(claim, item)
    fit = _judge(claim, item, overlap, own, source, cited, similarity)
    solid = [word for word, _ in overlap.pairs if not word.light]
    has_news = any(not claim.question.has(word, claim.fact) for word in solid)
    lacks = [word for word in overlap.missing if not (word.light or claim.question.has(word, claim.fact))]
    is_strewn = claim.fragment and len(text) > _PASSAGE and bool(lacks)
    ours, theirs = claim.fact.topics, whole.topics
    return replace(
        fit,
        text=text,
        spans=mark(text, (word for _, word in overlap.pairs)),
        contradicts=_contradicts(fit.conflict, overlap),
        mentions=overlap.share >= 0.5,
        shares_words=bool(solid),
        same_topic=Says.YES if ours & theirs else Says.NO if ours and theirs else Says.CANNOT_TELL,
        doubtful=is_strewn or _is_doubtful(claim, item, overlap, own),
        fits_question=all(word.kind is not Kind.NAME for word in lacks)
        and claim.on_topic(item) >= CLEARLY_HOLDS,
        is_near=has_news and (source is not None or claim.on_topic(whole) >= 0.5),
    )


def _is_doubtful(claim: Claim, text: Wording, overlap: Overlap, own: list[Word]) -> bool:
    """A figure has two readings, or all that matches is a date, which many memories carry as a stamp."""
    is_reread = any(a.or_else != b.or_else for a, b in overlap.pairs)
    if is_reread or any(is_moot(word, text) for word in overlap.missing):
        return True
    if not claim.fragment and _is_governed(text, overlap, own):
        return True
    only_dates = all(word.kind is Kind.DATE or word.light for word, _ in overlap.pairs)
    if (
        claim.fragment
        and (claim.invites_inference or claim.is_off_topic(text))
        and len(text.solid) > 2 * len(overlap.pairs)
    ):
        return True
    return claim.fact.is_question or (only_dates and claim.on_topic(text) < CLEARLY_HOLDS)


def _is_governed(text: Wording, overlap: Overlap, own: list[Word]) -> bool:
    """In "is saving to open a shop", a verb that the fact lacks decides whether it is so."""
    first = next((theirs for ours, theirs in overlap.pairs if not ours.light), None)
    before = (word for word in own if first and word.clause == first.clause and word.end < first.start)
    return any(text.text.startswith(" to ", word.end) for word in before)


def compare_across_languages(claim: Claim, text: str, *, source: str | None) -> Holding:
    """Only where it came from, and its digits, say anything about a text in another language."""
    fit, wording = Holding(text, is_foreign=True), read(text)
    if not source or claim.others.words or _says_more(claim, read(source)):
        return fit
    ours, theirs = ([w for w in one.words if one.written(w).isdigit()] for one in (claim.fact, wording))
    if len(ours) == len(theirs) == 1 and not wording.has(ours[0], claim.fact):
        conflict = Difference(
            kind="number", fact=claim.fact.written(ours[0]), memory=wording.written(theirs[0])
        )
        return replace(fit, conflict=conflict, related=True, doubtful=True)
    return replace(fit, strength=PARAPHRASE, related=True)


def _says_more(claim: Claim, source: Wording) -> bool:
    """Whether the message said much else, so that a memory from it may be about that."""
    aside = [word for word in source.solid if not claim.fact.has(word, source)]
    return len(aside) > max(3, len(claim.fact.solid)) or len(source.solid) > _ONE_STATEMENT


def _contradicts(conflict: Difference | None, overlap: Overlap) -> bool:
    """Whether it is the same statement with one other value: not just another person's birthday."""
    if not conflict or not conflict.memory or conflict.kind == "detail":
        return False
    differing = {word.kind for word in overlap.missing if not word.light}
    return conflict.kind == "negation" or len(differing) == 1


def _judge(
    claim: Claim,
    wording: Wording,
    overlap: Overlap,
    own: list[Word],
    source: str | None,
    cited: bool,
    similarity: float,
) -> Holding:
    strength = _strength(claim, wording, overlap, cited=cited)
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
        fit = Holding(wording.text, strength=strength, conflict=conflict, related=True, used=used)
        if found := _written_from(claim, wording, read(source), overlap, fit, own):
            return found
    if similarity >= _CLOSE_IN_MEANING and strength < HOLDS:
        conflict = conflict or find_swap(claim, wording, overlap, own) or find_loss(claim, overlap, own)
        strength = max(strength, PARAPHRASE * claim.subject_fit(wording))
    conflict = conflict if related else None
    return Holding(wording.text, strength=strength, conflict=conflict, related=related, used=used)


def best_item(claim: Claim, text: str) -> Wording:
    """Of a list or a long text, only the nearest piece. What is before it is blanked, to keep offsets."""
    items = list(islice(_ITEM.finditer(text[:MOST_CHARACTERS]), _MOST_ITEMS))
    if len(items) == _MOST_ITEMS:
        return read(text)
    stretches = [item.span() for item in items] if len(items) > 2 else [(0, min(len(text), MOST_CHARACTERS))]
    passages = [passage for stretch in stretches for passage in _passages(text, *stretch)]
    if len(passages) < 2:
        return read(text)

    def nearness(span: tuple[int, int]) -> float:
        passage = read(text[span[0] : span[1]])
        return _strength(claim, passage, claim.overlap(passage), cited=False)

    start, end = max(passages, key=nearness)
    return read(" " * start + text[start:end])


def _passages(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """A long text has almost any word somewhere, so the fact must be within a sentence or two of it."""
    if end - start <= _PASSAGE:
        return [(start, end)]
    edges = [start, *(found.end() for found in _SENTENCE_END.finditer(text, start, end)), end]
    ends = (
        max(edge for edge in edges if edge <= max(first + _PASSAGE, next_))
        for first, next_ in pairwise(edges)
    )
    return list(zip(edges, ends, strict=False))


def is_used(text: Wording, own: list[Word], answer: Wording) -> bool:
    repeated = [word for word in own if word.key not in vocabulary.VAGUE and answer.find(word, text)[0] == 1]
    return any(word.kind is Kind.NAME for word in repeated) or 2 * len(repeated) >= len(own) > 0


def _strength(claim: Claim, text: Wording, overlap: Overlap, *, cited: bool) -> float:
    """A fragment of a word or two turns up by chance, so the rest of the text must fit the question."""
    found = {ours for ours, _ in overlap.pairs}
    figures = [word for word in claim.fact.solid if word.kind is Kind.NUMBER]
    if len(figures) > 1 and found.issuperset(figures):
        return max(overlap.share, PARAPHRASE)  # Two numbers do not turn up together by chance.
    if not claim.fragment or not claim.context or not overlap.share:
        return overlap.share
    is_figure = all(word.kind in (Kind.NUMBER, Kind.DATE) for word in claim.fact.solid)
    if is_figure and claim.is_off_topic(text) and len(text.solid) > 2 * len(found):
        return min(overlap.share, CLEARLY_LACKS)
    telling = sum(weight for word, weight in claim.words if word in found)
    topic = claim.on_topic(text)
    beside = (word for word in claim.others.solid if word.key not in claim.fact.by_key)
    is_listed = any(
        text.has(word, claim.others) and not claim.question.has(word, claim.others) for word in beside
    )
    mostly_the_fact = len(overlap.pairs) / max(len(text.solid), 1)
    relevance = min(
        1.0, max(0.25 * telling + 0.2 + topic + 0.2 * cited + 0.4 * is_listed, 2 * mostly_the_fact)
    )
    # A good part of the fact, in a text that answers the question, is the fact in other words.
    rest = (1 - overlap.share) * min(overlap.share, 0.5) * (topic + 0.3 * cited)
    return (overlap.share + rest) * relevance * claim.subject_fit(text)


def _written_from(
    claim: Claim, text: Wording, source: Wording, overlap: Overlap, fit: Holding, own: list[Word]
) -> Holding | None:
    """Reads a memory against the statement that it came from: a paraphrase, or a botched copy."""
    if fit.has_other_value and (overlap.pairs or fit.used):
        return fit
    if _says_more(claim, source):
        return None
    aside = [word for word in source.solid if not claim.fact.has(word, source)]
    new = [word for word in own if not source.has(word, text)]
    if fit.holds:
        return replace(fit, conflict=find_swap(claim, text, overlap, new))
    rejected = (w for w in aside if w.against and (kept := text.by_key.get(w.key)) and not kept.against)
    if fit.used and (wrong := next(rejected, None)):
        # Of "tea, not coffee" it kept the coffee.
        return replace(
            fit, conflict=Difference(kind="detail", fact=claim.fact.text, memory=source.written(wrong))
        )
    echoed = {word.clause for word in aside if text.has(word, source)}
    if echoed and all(ours.light for ours, _ in overlap.pairs):
        # It has other words of the message. From the fact's own clause, they are the topic without the point.
        beside = echoed & {word.clause for word in source.solid if word not in aside}
        return replace(fit, conflict=find_loss(claim, overlap, [])) if beside else None
    if _CODE.search(text.text) and not overlap.pairs and not claim.on_topic(text):
        return replace(fit, strength=PARAPHRASE, conflict=None, opaque=True)
    conflict = fit.conflict or find_swap(claim, text, overlap, new)
    conflict = conflict or find_loss(claim, overlap, [] if fit.used and overlap.pairs else new)
    if conflict:
        return replace(fit, conflict=conflict)
    return replace(fit, strength=PARAPHRASE * claim.subject_fit(text))
