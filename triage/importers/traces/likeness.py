"""Says whether an answer in one trace's history is the answer that another trace gave.

Assistants repeat themselves and so do users, so the words before the answer are compared too.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from evals.hashing import hash64
from triage.importers.traces.spans import TraceTurn
from triage.importers.traces.tree import Owner

LONG_ANSWER = 100
"""In bytes, which say about as much in any script."""
SHORTEST_TOPIC = 10
MOST_SMALL_TALK = 10

_WORD = re.compile(r"\w+")
_SMALL_TALK = {
    *("hi", "hello", "hey", "there", "good", "morning", "afternoon", "evening", "night", "bye", "goodbye"),
    *("how", "are", "you", "doing", "today", "thank", "thanks", "very", "so", "much", "a", "lot", "ok"),
    *("okay", "yes", "yeah", "sure", "no", "please", "great", "perfect", "sounds", "got", "it", "go"),
    *("ahead", "on", "continue", "again", "that", "s", "all"),
}


class AnswerMarks(NamedTuple):
    """Each is None where it is not known."""

    ending: int | None = None
    question: int | None = None
    topic: int | None = None
    """The user's turns, back to the last that was more than small talk."""
    follows: int | None = None
    """The answer before."""
    is_long: bool = False

    @property
    def asked(self) -> int | None:
        """The question's own mark, whatever the answer was."""
        return self.question ^ self.ending if self.question and self.ending else None


def ending_of(owner: Owner, answer: TraceTurn | None) -> int | None:
    return hash64(owner.tenant, owner.user, answer.mark) if answer and not answer.trimmed else None


def answers_in(owner: Owner, turns: Sequence[TraceTurn]) -> Iterator[AnswerMarks]:
    """From the last to the first, and no more of them than are asked for."""
    for at in _places("assistant", turns, len(turns)):
        asked = list(islice(_places("user", turns, at), MOST_SMALL_TALK))
        before = next(_places("assistant", turns, asked[0]), None) if asked else None
        ending, questions = ending_of(owner, turns[at]), [turns[place] for place in asked]
        # A question of several lines may be in a program's words, which a history leaves out.
        is_plain = questions and not questions[0].trimmed and "\n" not in questions[0].text.strip()
        count = next((count for count, one in enumerate(questions, 1) if _says_something(one.text)), 0)
        yield AnswerMarks(
            ending,
            ending ^ questions[0].mark if ending and is_plain else None,
            ending ^ sum(one.mark for one in questions[:count]) if ending and count else None,
            None if before is None else ending_of(owner, turns[before]),
            len(turns[at].text.encode()) >= LONG_ANSWER,
        )


def _places(role: str, turns: Sequence[TraceTurn], end: int) -> Iterator[int]:
    return (place for place in reversed(range(end)) if turns[place].role == role)


def _says_something(text: str) -> bool:
    words = [word for word in _WORD.findall(text[:100].lower()) if word not in _SMALL_TALK]
    return len(" ".join(words).encode()) >= SHORTEST_TOPIC


def likeness(told: AnswerMarks, given: AnswerMarks, *, is_last: bool) -> int:
    """Of two answers in the same words: 0 if they may well be two, and otherwise more for a better match.

    The last answer of a history is believed unless something tells against it. One from before a gap
    needs something that speaks for it.
    """
    same_topic = bool(told.topic) and told.topic == given.topic
    other_topic = bool(told.topic and given.topic) and not same_topic
    other_question = bool(told.question and given.question) and (
        told.question != given.question or other_topic
    )
    if told.follows and given.follows is not None and told.follows != given.follows:
        return int(is_last and same_topic and told.is_long)  # A summary may stand for the older turns.
    if other_question:
        return int(is_last and told.is_long)
    if same_topic:
        return 3
    return 2 if is_last or (told.is_long and (told.topic or given.topic)) else 0
