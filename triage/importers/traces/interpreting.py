"""Reads one trace: which of its calls are the user's conversation, and what memory did for them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from triage.importers.traces.spans import Span, TraceTurn, turn
from triage.importers.traces.tree import Owner, Tree

INNER = ("tool", "search", "write")
"""What runs inside these is the program talking to itself."""
SHORTEST_QUOTE = 8
MOST_RIVALS = 100


@dataclass
class Round:
    """A question and its answer, either of which may be missing."""

    span: Span
    start: int
    end: int
    history: list[TraceTurn] = field(default_factory=list)
    question: TraceTurn | None = None
    answer: TraceTurn | None = None
    response: str = ""
    id: str = ""
    """Its answer's: the trace's id, with a number from the trace's second round on."""


@dataclass
class Interpreted:
    trace: str
    tree: Tree
    rounds: list[Round]
    searches: list[Span]
    writes: list[Span]
    scores: list[Span]

    @cached_property
    def owner(self) -> Owner:
        return self.tree.owner_of(self.rounds[0].span) if self.rounds else self.tree.owner

    @cached_property
    def start(self) -> int:
        return next((span.start for span in self.tree.spans if span.start), 0)


def interpret(trace: str, spans: Iterable[Span]) -> Interpreted:
    tree = Tree(spans)
    searches = [span for span in _best_accounts(tree, "search") if not tree.is_under(span, "write")]
    scores = tree.of_kind("score")
    scores = [span for span in scores if not span.weak] or scores
    calls = tree.of_kind("model", "agent", "chain")
    calls = [span for span in calls if not span.internal and not tree.is_under(span, *INNER)]
    sealed = [
        Round(span, span.start, span.start, id=span.name) for span in tree.of_kind("sealed") if span.name
    ]
    rounds = _rounds(tree, calls, searches)
    if not (rounds or sealed) and calls and (searches or scores):
        # Content was not captured, but a recall or a thumb needs an answer to be about.
        rounds = [
            Round(calls[-1], calls[-1].start, calls[-1].end, answer=turn("assistant", "", trimmed=True))
        ]
    for number, round in enumerate(rounds, 1):
        round.id = trace if number == 1 else f"{trace}-{number}"
    if rounds and searches and searches[0].start:
        rounds[0].start = min(rounds[0].start, searches[0].start)
    return Interpreted(trace, tree, rounds or sealed, searches, _best_accounts(tree, "write"), scores)


def _best_accounts(tree: Tree, kind: str) -> list[Span]:
    """A memory tool, the memory span in it and the vector query in that are one operation."""
    spans = tree.of_kind(kind)
    outdone = set()
    for inner in spans:
        for outer in tree.above(inner):
            if outer.kind == kind and (inner.weak or outer.weak):
                outdone.add((inner if _worth(outer) >= _worth(inner) else outer).id)
    return [span for span in spans if span.id not in outdone]


def _worth(span: Span) -> tuple[bool, bool]:
    return not span.weak, any("results" in event or event.get("text") for event in span.events)


def _rounds(tree: Tree, calls: list[Span], searches: list[Span]) -> list[Round]:
    asking = {span.id for span in calls if span.turns}
    outermost = [
        span for span in calls if span.turns and not any(outer.id in asking for outer in tree.above(span))
    ]
    found = [
        _round(span, [call for call in calls if tree.is_within(call, span)], searches) for span in outermost
    ]
    answering = [span for span in calls if span.answer]
    if not found:
        return [Round(span, span.start, span.end, answer=span.answer) for span in answering[-1:]]
    rounds = _with_the_user(found, searches)
    if rounds[-1].answer is None:  # Some roots record only their output.
        outer = [span for span in answering if tree.is_within(rounds[-1].span, span)]
        rounds[-1].answer = outer[0].answer if outer else None
    return rounds


def _round(span: Span, inner: list[Span], searches: list[Span]) -> Round:
    """An agent has the user's own words. The model call that gave its answer has the history and the time."""
    round = Round(span, span.start, span.end, span.turns[:-1], span.turns[-1], span.answer, span.response)
    models = [
        _round(call, [], searches) for call in inner if call.answer and call.kind == "model" and call.turns
    ]
    if span.answer and not span.answer.trimmed:
        models = [model for model in models if _quotes(span.answer, model.answer, shortest=1)]
    if models:
        source = _with_the_user(models, searches)[-1]
        round.answer = source.answer if not span.answer or span.answer.trimmed else span.answer
        round.end, round.response = source.end, source.response or span.response
        round.history = round.history or _up_to_last_answer(source.history)
    elif span.end == span.start:  # A Langfuse trace has no end of its own.
        round.end = max(one.end for one in [span, *inner, *searches])
    if not round.answer:
        round.answer = next((call.answer for call in reversed(inner) if call.answer), None)
    return round


def _up_to_last_answer(history: list[TraceTurn]) -> list[TraceTurn]:
    """What a program puts between the history and the question, in the user's role, is not the user's."""
    answers = [index for index, one in enumerate(history) if one.role == "assistant"]
    return history[: answers[-1] + 1] if answers else []


def _with_the_user(rounds: list[Round], searches: list[Span]) -> list[Round]:
    """Of calls that stand side by side, those that talk with the user. There is always one."""
    if len(rounds) == 1:
        return rounds
    rounds = [round for round in rounds if round.answer] or rounds
    chained = {
        id(round)
        for index, later in enumerate(rounds)
        for earlier in rounds[max(0, index - MOST_RIVALS) : index]
        if _continues(later, earlier)
        for round in (earlier, later)
    }
    rivals = [round for round in rounds if id(round) not in chained][-MOST_RIVALS:]
    # Before the search, a call only prepares it. After the answer, one quotes it to extract or sum up.
    searched = searches[0].start if searches else 0
    rivals = [round for round in rivals if round.end > searched] or rivals
    rivals = [one for one in rivals if not any(_is_about(one, other) for other in rivals)] or rivals
    agents = {round.question: round for round in rivals if round.span.kind == "agent"}
    kept = chained | {id(round) for round in agents.values()} or {id(rivals[-1])}
    return [round for round in rounds if id(round) in kept]


def _continues(later: Round, earlier: Round) -> bool:
    marks = [one.mark for one in later.history[-2:]]
    return bool(earlier.answer and earlier.answer.mark in marks and later.question != earlier.question) or (
        later.history[-2:] == [earlier.question, earlier.answer]
    )


def _is_about(round: Round, other: Round) -> bool:
    if round.question == other.question:
        return False
    return _quotes(round.question, other.question) or _quotes(round.question, other.answer)


def _quotes(one: TraceTurn | None, other: TraceTurn | None, *, shortest: int = SHORTEST_QUOTE) -> bool:
    return bool(one and other and len(other.text.strip()) >= shortest and other.text.strip() in one.text)
