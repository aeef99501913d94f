"""The conditions that a rule can put on the rest of the turn, the answer and what the user said before."""

from collections.abc import Callable, Sequence

from triage.harvest.corrections.language import Language
from triage.harvest.corrections.values import Span, Turn
from triage.harvest.corrections.words import Passage


class Context:
    def __init__(
        self, language: Language, turn: Passage, before: Sequence[Turn], history: Callable[[], Sequence[str]]
    ) -> None:
        self._language = language
        self._turn = turn

    def holds(self, condition: str, match: Span) -> bool:
        return self._language.turn_cues[condition].occur_in(self._turn)
