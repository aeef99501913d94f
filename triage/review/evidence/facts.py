"""Settles the fact: what the assistant should have known, and where the user said it."""

from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice

from evals.text import fold
from triage.intake.history import History
from triage.review.evidence.claims import Claim, make_claim, search_weights, weigh
from triage.review.evidence.complaints import (
    Complaint,
    is_affirmative,
    is_contrast,
    read_complaint,
    without_remarks,
)
from triage.review.evidence.index import Library
from triage.review.evidence.matching import CLEARLY_HOLDS, HOLDS, Fit, compare
from triage.review.evidence.shapes import Choice, Fact, Origin, Said, Stance
from triage.review.evidence.situation import Situation, Utterance
from triage.review.evidence.wording import Wording, mark, read, sentences

_READ = 12
_SHORT_MESSAGE = 160
_OFFERED = 5
_SHORTLY_TURNS = 30
_SHORTLY = timedelta(hours=6)


@dataclass(frozen=True)
class Settled:
    fact: Fact | None = None
    claim: Claim | None = None
    source: Utterance | None = None
    candidates: list[Said] = field(default_factory=list)
    guessed: bool = False  # Nobody named the fact. It is what best fits the question.
    claims_told: bool = False
    just_said: bool = False  # In the same conversation, shortly before.
    hinted: bool = False  # Some earlier message touches on it, even if none states it.
    stated: bool = False  # The source says it in so many words.
    has_past: bool = False  # An earlier conversation of theirs is on record.

    @property
    def is_change(self) -> bool:
        texts = [self.fact.text if self.fact else "", self.source.text if self.source else ""]
        return any(read(text).tells_of_change for text in texts if len(text) < _SHORT_MESSAGE)


def settle(situation: Situation, choice: Choice, history: History, library: Library) -> Settled:
    picked = None
    if choice.message is not None:
        picked = next((one for one in library.messages.items if one.pk == choice.message), None)
    origin, complaint = _named(situation, choice, history, picked)
    if not complaint.statements:
        return _guess(situation, complaint, library)
    text = ", ".join(_essential(complaint, situation, library))
    fragment = origin in ("expected", "comment", "correction", "reviewer") and not read(text).is_personal
    claim = _claim(text, situation, library, fragment=fragment and complaint.stance == "stated")
    fits = _statements_of(claim, situation, library)
    found = [(one, fit) for one, fit in fits if fit.holds or (fit.strength >= HOLDS / 2 and not fit.conflict)]
    just_said = [one for one, fit in found if fit.holds and _is_recent(one, situation)]
    source = picked or next(iter(just_said), None) or next((one for one, _ in found), None)
    others = [one.shown(fit.marked) for one, fit in fits if one != source]
    return Settled(
        Fact(
            text=text,
            origin=origin,
            stance=complaint.stance,
            said=source and source.shown(compare(claim, source.text).marked),
        ),
        claim,
        source,
        others[:_OFFERED] or [said for one, said, _ in _fitting(situation, library) if one != source],
        claims_told=complaint.claims_told,
        just_said=bool(source and (picked or just_said) and _is_recent(source, situation)),
        hinted=bool(source) or any(one != situation.question for one, _ in fits),
        stated=any(fit.holds for _, fit in found),
        has_past=any(
            situation.turns_since(one) is None and situation.preceded_by(one)
            for one in library.messages.items
        ),
    )


def _named(
    situation: Situation, choice: Choice, history: History, picked: Utterance | None
) -> tuple[Origin, Complaint]:
    """The fact in the words of whoever knows it best."""
    correction, comment = read_complaint(situation.correction), read_complaint(situation.comment)
    told = correction.claims_told or comment.claims_told or situation.correction_kind in ("told", "repeat")
    if situation.correction_kind == "deleted":
        correction = correction._replace(stance="forgotten")
    if choice.fact.strip():
        return "reviewer", Complaint([choice.fact.strip()], claims_told=told)
    if picked:
        return "message", Complaint([_best_sentence(picked.text, situation)], claims_told=told)
    if fold(situation.expected).strip(".!。") in ("yes", "是", "是的", "对") and situation.asked:
        return "expected", Complaint([situation.asked], claims_told=told)
    if read(situation.expected).words:
        return "expected", Complaint([situation.expected.strip()], claims_told=told)
    complaints: list[tuple[Origin, Complaint]] = [("correction", correction), ("comment", comment)]
    for origin, complaint in complaints:
        if complaint.stance != "stated":
            # "I never said that" points at the answer.
            return origin, complaint._replace(
                statements=complaint.statements or [situation.answer.text[:300]]
            )
        if any(read(statement).solid for statement in complaint.statements):
            return origin, complaint._replace(claims_told=told)
    if edit := _edit(situation, history):
        return "edit", edit
    for memory in history.with_id(choice.memory or ""):
        held = memory.at(situation.answer.time) if situation.answer.time else None
        return "memory", Complaint([held.text if held else memory.versions[-1].content.text])
    return "message", Complaint([], claims_told=told or bool(situation.correction))


def _edit(situation: Situation, history: History) -> Complaint | None:
    moment = situation.answer.time
    for memory in history.with_id(situation.edited):
        for version in memory.versions:
            if moment and version.since > moment and version.content.text:
                stance: Stance = "denied" if version.deleted else "stated"
                return Complaint([version.content.text], stance)
    return None


def _essential(complaint: Complaint, situation: Situation, library: Library) -> list[str]:
    """Leaves out what only rejects the answer ("not Oslo"), and asides that nothing earlier bears out."""
    statements, answer = complaint.statements, read(situation.answer.text)
    if len(statements) == 1 or complaint.stance != "stated":
        return statements

    def rejects(statement: str) -> bool:
        wording = read(statement)
        echoes = any(word.against and answer.has(word, wording) for word in wording.solid)
        return is_contrast(statement) or (echoes and wording.tells_of_change)

    def was_said(statement: str) -> bool:
        claim = _claim(statement, situation, library, fragment=False)
        return any(fit.holds for _, fit in _statements_of(claim, situation, library))

    if any(is_affirmative(one) and read(one).solid for one in statements):
        statements = [one for one in statements if not rejects(one)] or statements
    return [one for one in statements if was_said(one)] or statements


def _claim(text: str, situation: Situation, library: Library, *, fragment: bool) -> Claim:
    return make_claim(
        text, question=situation.asked, answer=situation.answer.text, library=library, fragment=fragment
    )


def _statements_of(claim: Claim, situation: Situation, library: Library) -> list[tuple[Utterance, Fit]]:
    """The user's earlier messages that may state the fact, best first."""
    query = dict.fromkeys(sorted(claim.fact.topics), 0.05) | claim.query
    fits = []
    for message in islice(filter(situation.preceded_by, library.messages.search(query)), _READ):
        fit = compare(claim, message.text)
        if message == situation.question or (fit.holds and _is_recent(message, situation)):
            # To ask about a thing is not to state it.
            told = " ".join(one for one in sentences(message.text) if not read(one).is_question)
            stated = compare(claim, told)
            least = CLEARLY_HOLDS if message == situation.question else HOLDS
            if stated.conflict or stated.strength < least:
                continue
        fits.append((message, fit))
    return sorted(fits, key=lambda pair: (pair[1].holds, pair[1].strength), reverse=True)


def _is_recent(message: Utterance, situation: Situation) -> bool:
    turns, then, now = situation.turns_since(message), message.time, situation.answer.time
    return turns is not None and 0 < turns <= _SHORTLY_TURNS and not (then and now and now - then > _SHORTLY)


def _guess(situation: Situation, complaint: Complaint, library: Library) -> Settled:
    fitting = _fitting(situation, library)
    candidates = [said for _, said, _ in fitting]
    # "I told you already" vouches that some message holds the fact. A bare thumbs-down does not.
    least = 0.0 if complaint.claims_told else 1.0 if situation.disliked else None
    if not fitting or least is None or fitting[0][2] < least:
        return Settled(candidates=candidates, claims_told=complaint.claims_told)
    source, said, _ = fitting[0]
    text = _best_sentence(source.text, situation)
    return Settled(
        Fact(text=text, origin="message", said=said),
        _claim(text, situation, library, fragment=False),
        source,
        candidates[1:],
        guessed=True,
        claims_told=complaint.claims_told,
        just_said=_is_recent(source, situation),
        hinted=True,
    )


def _fitting(situation: Situation, library: Library) -> list[tuple[Utterance, Said, float]]:
    """The user's earlier statements that bear on the question or on the answer, best first."""
    exchange = read(f"{situation.asked[:400]}\n{situation.answer.text[:500]}")
    weighted = weigh(exchange, library)
    query = dict.fromkeys(sorted(exchange.topics), 0.5) | search_weights(weighted)

    def earlier(message: Utterance) -> bool:
        return situation.preceded_by(message) and message != situation.question

    found = list(islice(filter(earlier, library.messages.search(query)), 2 * _READ))
    latest = islice(filter(earlier, reversed(library.messages.items)), 0 if len(found) >= _READ else _READ)
    scored = []
    for message in dict.fromkeys([*found, *latest]):
        statement = read(_best_sentence(message.text, situation))
        if statement.is_question or not statement.solid:
            continue
        shared = [(word, weight) for word, weight in weighted if statement.has(word, exchange)]
        score = sum(weight for _, weight in shared) + 0.7 * bool(statement.topics & exchange.topics)
        remembered = any(store.written_from(message) for store in library.stores)
        # People tell facts about themselves, and an extractor that kept one thought so too.
        score = (score + 0.1 * remembered + 0.1) * (1 if statement.is_personal or remembered else 0.4)
        whole = read(message.text)
        marked = mark(message.text, (word for word in whole.solid if exchange.has(word, whole)))
        scored.append((message, message.shown(marked), score))
    return sorted(scored, key=lambda entry: entry[2], reverse=True)[:_OFFERED]


def _best_sentence(text: str, situation: Situation) -> str:
    exchange = read(f"{situation.asked[:400]}\n{situation.answer.text[:500]}")

    def fitness(sentence: Wording) -> tuple[bool, int, bool, int]:
        shared = sum(exchange.has(word, sentence) for word in sentence.solid)
        bearing = shared + bool(sentence.topics & exchange.topics)
        return not sentence.is_question, bearing, sentence.is_personal, len(sentence.solid)

    best = max(map(read, sentences(text)), key=fitness, default=read(text))
    return best.text if best.is_question else without_remarks(best.text)
