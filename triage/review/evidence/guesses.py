"""Finds the earlier message that a complaint with no fact in it is most likely about."""

from itertools import islice
from typing import NamedTuple

from evals.text import Kind
from triage.intake.history import State
from triage.review.evidence import vocabulary
from triage.review.evidence.claims import search_weights, weigh
from triage.review.evidence.complaints import is_request, without_remarks
from triage.review.evidence.index import Library
from triage.review.evidence.shapes import Said
from triage.review.evidence.situation import Situation, Utterance
from triage.review.evidence.wording import Wording, mark, read, sentences

CONVINCING = 1.5
_READ = 24
_OFFERED = 6


class Guess(NamedTuple):
    message: Utterance
    statement: str
    said: Said
    score: float


def best_guesses(situation: Situation, library: Library) -> list[Guess]:
    exchange, answer = _exchange(situation), read(situation.answer.text[:500])
    weighted = weigh(exchange, library)
    # When the assistant asks the user something, that is what it had been told.
    asked_back = read(" ".join(one for one in sentences(answer.text) if read(one).is_question))

    def earlier(message: Utterance) -> bool:
        return situation.preceded_by(message) and message != situation.question

    query = dict.fromkeys(sorted(exchange.topics), 0.5) | search_weights(weighted)
    found = islice(filter(earlier, library.messages.search(query)), _READ)
    latest = islice(filter(earlier, reversed(library.messages.items)), _READ // 2)
    guesses = []
    for message in dict.fromkeys([*found, *latest]):
        statement = read(best_sentence(message.text, situation))
        if is_request(statement.text) or not statement.solid:
            continue
        on_topic = bool(statement.topics & exchange.topics)
        score = 0.1 + min(1.0, sum(weight for word, weight in weighted if statement.has(word, exchange)))
        score += 0.7 * on_topic + 1.2 * bool(statement.topics & asked_back.topics)
        score += 0.8 * (on_topic and (_is_restriction(statement) or statement.tells_of_change))
        states = _states_of_memories(message, situation, library)
        # People tell facts about themselves, and an extractor that kept one thought so too.
        score = (score + 0.1 * bool(states)) * (1 if statement.is_personal or states else 0.4)
        if states == {State.SUPERSEDED} or _is_honoured(statement, answer, read(situation.asked)):
            score *= 0.3  # Nobody complains that an old fact was forgotten, or one that the answer used.
        whole = read(message.text)
        marked = mark(message.text, (word for word in whole.solid if exchange.has(word, whole)))
        guesses.append(Guess(message, statement.text, message.shown(marked), score))
    guesses.sort(key=lambda guess: (round(guess.score, 1), guess.message.place), reverse=True)
    return guesses[:_OFFERED]


def best_sentence(text: str, situation: Situation) -> str:
    """The part of a message that bears most on the question and the answer."""
    exchange = _exchange(situation)

    def fitness(sentence: Wording) -> tuple[bool, int, bool, int]:
        shared = sum(exchange.has(word, sentence) for word in sentence.solid)
        bearing = shared + bool(sentence.topics & exchange.topics)
        return not is_request(sentence.text), bearing, sentence.is_personal, len(sentence.solid)

    statements = (one if is_request(one) else without_remarks(one) for one in sentences(text))
    return max((read(one) for one in statements if one), key=fitness, default=read("")).text


def _exchange(situation: Situation) -> Wording:
    return read(f"{situation.asked[:400]}\n{situation.answer.text[:500]}")


def _is_restriction(statement: Wording) -> bool:
    return any(word.against or word.key in vocabulary.RULES_OUT for word in statement.words)


def _is_honoured(statement: Wording, answer: Wording, question: Wording) -> bool:
    if _is_restriction(statement):
        return False
    echoed = [w for w in statement.solid if w.key in answer.by_key and not question.has(w, statement)]
    whole_words = [word for word in echoed if word.kind in (Kind.WORD, Kind.NAME)]
    return not answer.is_question and (len(whole_words) > 1 or any(w.kind is Kind.NAME for w in echoed))


def _states_of_memories(message: Utterance, situation: Situation, library: Library) -> set[State]:
    moment = situation.answer.time
    entries = (entry for store in library.stores for entry in store.written_from(message))
    own = (entry.memory for entry in entries if entry.memory and not entry.content.derived_from)
    return {held.state for memory in own if moment and (held := memory.at(moment))}
