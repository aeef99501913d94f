"""Weighs a match against the rest of the turn, the answer before it and what the user said earlier."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from evals.reading.corrections import Span, Turn
from evals.reading.rules.corrections.answer import PriorAnswer
from evals.reading.rules.corrections.constructions import Needs, conditions
from evals.reading.rules.corrections.language import Language
from evals.reading.rules.corrections.quoting import ends_of
from evals.reading.rules.corrections.words import MARKS, SENTENCE_ENDS, Passage, plain

_SCORN = (*"🙄😒🤦😑😤😡😠🙃", "-_-", " /s ")


class Context:
    """Each public method below `meets` is a comparison, which constructions.toml names with dashes."""

    def __init__(
        self, language: Language, turn: Passage, before: Sequence[Turn], history: Callable[[], Sequence[str]]
    ) -> None:
        self._language = language
        self._turn = turn
        self._before = before
        self._history = history
        self._cues: dict[str, list[Span]] = {}

    def meets(self, needs: Needs, match: Span) -> bool:
        return all(any(self._holds(condition, match) for condition in need) for need in needs)

    def _holds(self, condition: str, match: Span) -> bool:
        if condition.startswith("!"):
            return not self._holds(condition[1:], match)
        if condition in conditions():
            return self.meets(conditions()[condition], match)
        if comparison := getattr(self, condition.replace("-", "_"), None):
            return bool(comparison(match))
        if condition.startswith("@"):
            return any(self._turn.in_one_sentence(match, cue) for cue in self._cue(condition[1:]))
        return bool(self._cue(condition))

    def _cue(self, name: str) -> list[Span]:
        if name not in self._cues:
            patterns = self._language.turn_cues.get(name)
            self._cues[name] = patterns.find(self._turn) if patterns else self._answer.find(name)
        return self._cues[name]

    def scornful(self, match: Span) -> bool:
        """The turn rolls its eyes."""
        return any(map(f" {self._turn.original} ".__contains__, _SCORN))

    def terse(self, match: Span) -> bool:
        """The match is much of what the turn says."""
        return len(self._turn_topic) <= 2 * len(self._topic(match)) + 3

    def up_front(self, match: Span) -> bool:
        """Little comes before the match."""
        return len(self._language.topic(self._turn.within((2, match[0])))) <= self._language.gap

    def opening(self, match: Span) -> bool:
        """The clauses before the match's own bring nothing that the answer did not."""
        earlier = self._turn.within((2, match[0]))
        while earlier and earlier[-1] not in MARKS:
            earlier.pop()
        topic = self._language.topic(earlier)
        return not topic or (self.up_front(match) and topic <= self._answer.topic)

    def novel(self, match: Span) -> bool:
        """The match ends in a word that the answer did not use."""
        return not self._answer.topic.issuperset(self._language.stems(self._turn.within(match))[-1:])

    def asked(self, match: Span) -> bool:
        """The answer asked the user for something."""
        return bool(self._answer.questions)

    def asked_about(self, match: Span) -> bool:
        """The answer asked about the very thing that the match names."""
        return _mostly_in(self._topic(match), self._answer.question_topic - self._answer.claim_topic)

    def asked_whether(self, match: Span) -> bool:
        """The answer asked whether it is so, and did not also claim it."""
        topic = self._topic(match)
        return bool(topic & self._answer.open_topic) and not topic & self._answer.claim_topic

    def presumes(self, match: Span) -> bool:
        """The answer claimed something about the user."""
        return bool(self._answer.claims)

    def claimed(self, match: Span) -> bool:
        """The answer claimed of the user what the match is about."""
        return _mostly_in(self._topic(match), self._answer.claim_topic)

    def touches_claim(self, match: Span) -> bool:
        """Some word of the turn is in one of the answer's claims."""
        return bool(self._turn_topic & self._answer.claim_topic)

    def ends_claim(self, match: Span) -> bool:
        """The match names something in a claim, or the event that ends it: a break-up for a boyfriend."""
        return bool(self._topic(match) & self._answer.claim_topic)

    def echoed(self, match: Span) -> bool:
        """The answer spoke of what the match is about."""
        return _mostly_in(self._topic(match), self._answer.topic)

    def acknowledged(self, match: Span) -> bool:
        """The answer already reflects what the match's sentence says, so nothing was forgotten."""
        topic = self._language.topic(self._turn.around(match, SENTENCE_ENDS))
        stated = self._answer.claim_topic | (self._answer.topic - self._answer.question_topic)
        return _mostly_in(topic, stated, share=2 / 3)

    def swapped(self, match: Span) -> bool:
        """The match names another of the same sort as a claim did: Friday for Monday, a cat for a dog."""
        if not self._language.sorts(self._topic(match)):
            return False
        new = self._topic(match) - self._answer.topic
        dropped = (self._answer.claim_topic & self._answer.topic) - self._turn_topic
        return bool(self._language.sorts(new) & self._language.sorts(dropped))

    def counts(self, match: Span) -> bool:
        """A claim gave a number that the turn does not repeat."""
        return "number" in self._language.sorts(self._answer.claim_topic - self._turn_topic)

    def replaced(self, match: Span) -> bool:
        """The match completes a claim's words differently: "lives in Denver" for "lives in Boston"."""
        anchors = {
            anchor
            for anchor, value in self._language.completions(self._turn.within(match))
            if value not in self._answer.topic
        }
        return any(
            anchor in anchors and value not in self._turn_topic
            for claim in self._answer.claims
            for anchor, value in self._language.completions(claim)
        )

    def quizzed(self, match: Span) -> bool:
        """The user's last turn asked the assistant to recall something about them."""
        return any(
            self._language.turn_cues["quiz"].find(self._language.read(ends_of(text)))
            for text in self._said_by("user")[-1:]
        )

    def said_before(self, match: Span) -> bool:
        """The user has said this before, in this conversation or an earlier one."""
        topic = self._topic(match)
        return bool(topic) and (
            self._any_says(self._said_by("user"), topic) or self._any_says(self._history(), topic)
        )

    def told_another_day(self, match: Span) -> bool:
        """What the turn says besides the match, the user said in an earlier conversation."""
        topic = self._turn_topic - self._topic(match)
        return bool(topic) and self._any_says(self._history(), topic)

    @cached_property
    def _turn_topic(self) -> set[str]:
        return self._language.topic(self._turn.vocabulary)

    @cached_property
    def _answer(self) -> PriorAnswer:
        return PriorAnswer(self._language, "".join(self._said_by("assistant")[-1:]))

    def _said_by(self, role: str) -> list[str]:
        return [turn.text for turn in self._before if turn.role == role]

    def _topic(self, match: Span) -> set[str]:
        return self._language.topic(self._turn.within(match))

    def _any_says(self, texts: Iterable[str], topic: set[str]) -> bool:
        # A history can be long, so a text is read word by word only if a substring search finds a trace.
        traces = [stem[:4] for stem in topic]
        for text in map(ends_of, texts):
            if any(map(plain(text).__contains__, traces)):
                said = self._language.topic(self._language.read(text).vocabulary)
                if _mostly_in(topic, said, share=2 / 3):
                    return True
        return False


def _mostly_in(topic: set[str], other: set[str], share: float = 1 / 2) -> bool:
    return bool(topic) and len(topic & other) >= share * len(topic)
