"""Chooses whose words give the fact: a reviewer's, a complaint's, an edit's or a deleted memory's."""

from itertools import islice

from evals.history import State
from evals.reading.rules.claims import search_weights, weigh
from evals.reading.rules.complaints import Complaint, read_complaint
from evals.reading.rules.guesses import best_sentence
from evals.reading.rules.index import Library
from evals.reading.rules.matching import is_used
from evals.reading.rules.wording import read
from evals.reading.shapes import Origin, Stance
from evals.reading.situation import Situation, Utterance
from evals.text import fold

_READ = 16


def name_fact(situation: Situation, picked: Utterance | None, library: Library) -> tuple[Origin, Complaint]:
    """The fact in the words of whoever knows it best."""
    answer, choice = situation.answer.text, situation.choice
    correction = read_complaint(situation.correction, answer)
    comment = read_complaint(situation.comment, answer)
    told = correction.claims_told or comment.claims_told or situation.correction_kind in ("told", "repeat")
    if situation.correction_kind == "deleted":
        correction = correction._replace(stance="forgotten")
    if choice.fact.strip():
        return "reviewer", Complaint([choice.fact.strip()], claims_told=told)
    if picked:
        return "message", Complaint([best_sentence(picked.text, situation) or picked.text], claims_told=told)
    if fold(situation.expected[:20]).strip(".!。") in ("yes", "是", "是的", "对") and situation.asked:
        return "expected", Complaint([situation.asked], claims_told=told)
    if read(situation.expected).words:
        return "expected", Complaint([situation.expected.strip()], claims_told=told)
    complaints: list[tuple[Origin, Complaint]] = [("correction", correction), ("comment", comment)]
    for origin, complaint in complaints:
        if complaint.stance == "forgotten":
            deleted = _came_back(situation, reported=True)
            if memory_text := deleted or ("" if complaint.statements else _repeated(situation, library)):
                return "memory", Complaint([memory_text], "forgotten")
        if complaint.stance != "stated":
            # "I never said that" points at the answer.
            return origin, complaint._replace(statements=complaint.statements or [answer[:300]])
        words = situation.correction if origin == "correction" else situation.comment
        if any(_names_something(statement, words, library) for statement in complaint.statements):
            return origin, complaint._replace(claims_told=told)
    if edit := _edit(situation):
        return "edit", edit
    for memory in situation.history.with_id(choice.memory or ""):
        held = memory.at(situation.answer.time) if situation.answer.time else None
        return "memory", Complaint([held.text if held else memory.versions[-1].content.text])
    if deleted := _came_back(situation, reported=False):
        return "memory", Complaint([deleted], "forgotten")
    return "message", Complaint([], claims_told=told or bool(situation.correction))


def _edit(situation: Situation) -> Complaint | None:
    moment = situation.answer.time
    for memory in situation.history.with_id(situation.edited):
        for version in memory.versions:
            if moment and version.since > moment and version.content.text:
                stance: Stance = "denied" if version.deleted else "stated"
                return Complaint([version.content.text], stance)
    return None


def _names_something(statement: str, complaint: str, library: Library) -> bool:
    """A word or two that nobody used before, ahead of "I told you", are the complaint's and not a fact."""
    wording = read(statement)
    if wording.is_personal or len(wording.solid) > 2 or complaint.rstrip(" .!?。！？").endswith(statement):
        return bool(wording.solid)
    return any(w.detail or library.knows(w.family) for w in wording.solid)


def _came_back(situation: Situation, *, reported: bool) -> str:
    """The deleted memory behind a result. Of several, the one that the complaint and the answer repeat."""
    gone = (
        label.held if label.state is State.DELETED else label.deleted_input
        for label in situation.returned
        if reported or label.survives_deletion
    )
    said = read(f"{situation.correction} {situation.comment} {situation.answer.text}")
    texts = (read(held.text) for held in gone if held)
    return max(texts, key=lambda text: sum(said.has(w, text) for w in text.solid), default=read("")).text


def _repeated(situation: Situation, library: Library) -> str:
    """The memory, by preference a deleted one, that the answer repeats."""
    answer, moment = read(situation.answer.text), situation.answer.time
    query = search_weights(weigh(answer, library))
    entries = (entry for store in library.stores for entry in islice(store.search(query), _READ))
    then = (held for entry in entries if entry.memory and moment and (held := entry.memory.at(moment)))
    used = (held for held in then if is_used(read(held.text), read(held.text).solid, answer))
    best = max(used, key=lambda held: held.state is State.DELETED, default=None)
    return best.text if best else ""
