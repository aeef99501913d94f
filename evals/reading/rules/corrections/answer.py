"""What the answer before a turn asked, and what it took for granted about the user."""

from functools import cached_property

from evals.reading.corrections import Span, outside
from evals.reading.rules.corrections.language import Language
from evals.reading.rules.corrections.quoting import ends_of
from evals.reading.rules.corrections.words import MARKS, SENTENCE_ENDS


class PriorAnswer:
    def __init__(self, language: Language, text: str) -> None:
        self._language = language
        self._passage = language.read(ends_of(text))

    def find(self, cue: str) -> list[Span]:
        return self._language.answer_cues[cue].find(self._passage)

    @cached_property
    def topic(self) -> set[str]:
        return self._language.topic(self._passage.vocabulary)

    @cached_property
    def questions(self) -> list[list[str]]:
        """The sentences that ask the user for something, leaving out offers of more help."""
        offers = self._sentences(self.find("offers"))
        return [words for words in self._sentences(self.find("asks")) if words not in offers]

    @cached_property
    def question_topic(self) -> set[str]:
        return self._topic_of(self.questions)

    @cached_property
    def claims(self) -> list[list[str]]:
        """The clauses that state or presuppose something about the user."""
        presumed = outside(self.find("presumes"), self.find("supposes"))
        # In "Since you like X, try Y" only the first clause is about the user.
        premises = self.find("premise")
        clauses = [self._passage.around(span, MARKS) for span in presumed + premises]
        return clauses + self._sentences(outside(self.find("recalls"), premises))

    @cached_property
    def claim_topic(self) -> set[str]:
        return self._language.with_implied(self._topic_of(self.claims))

    @cached_property
    def open_topic(self) -> set[str]:
        """What a yes-or-no question left open, which the user can deny without correcting anything."""
        return self._topic_of([self._passage.around(span, MARKS) for span in self.find("polar")])

    def _sentences(self, spans: list[Span]) -> list[list[str]]:
        return [self._passage.around(span, SENTENCE_ENDS) for span in spans]

    def _topic_of(self, parts: list[list[str]]) -> set[str]:
        return self._language.topic(word for words in parts for word in words)
