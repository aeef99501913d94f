"""Reads one trace: which of its calls are the user's conversation, and what memory did for them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from triage.importers.traces.dialogue import MOST_HISTORY
from triage.importers.traces.spans import Span, TraceTurn, turn
from triage.importers.traces.tree import Tree, in_time_order

INNER = ("tool", "search", "write")
"""What runs inside these is the program talking to itself."""
SHORTEST_QUOTE = 8
MOST_RIVALS = 100


class Given(NamedTuple):
    """A prompt that went into an answer."""

    text: str
    is_cut: bool = True
    history: int | None = None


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
    given: list[Given] = field(default_factory=list)

    @property
    def may_be_an_aside(self) -> bool:
        """It has the shape of a program's call about the conversation: one turn, of several lines."""
        return not self.history and self.question is not None and "\n" in self.question.text


@dataclass
class Interpreted:
    trace: str
    tree: Tree
    rounds: list[Round]
    searches: list[Span]
    writes: list[Span]
    scores: list[Span]

    def __post_init__(self) -> None:
        self.owner = self.tree.owner_of(self.rounds[0].span) if self.rounds else self.tree.owner
        self.start = next((span.start for span in self.tree.spans if span.start), 0)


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
    models = [span for span in tree.of_kind("model") if not tree.is_under(span, "search", "write")]
    for number, round in enumerate(rounds, 1):
        round.id = trace if number == 1 else f"{trace}-{number}"
        since = rounds[number - 2].end if number > 1 else 0
        _set_results_apart(round, [span for span in searches if since <= span.start <= round.end])
        _add_drafts(round, [span for span in models if since <= span.start and span.end < round.end])
    if rounds and searches and searches[0].start:
        rounds[0].start = min(rounds[0].start, searches[0].start)
    return Interpreted(trace, tree, rounds or sealed, searches, _writes(tree), scores)


def _writes(tree: Tree) -> list[Span]:
    """An extractor's call may also stand beside the library's span, and not within it."""
    if not (spans := _best_accounts(tree, "write")):
        return []
    reported = {write.get("text", "") for span in spans if not span.internal for write in span.events} - {""}
    if any(map(_is_decision, spans)):
        spans = [span for span in spans if not (span.weak and _is_blank_add(span))]
    return [
        span
        for span in spans
        if not span.internal or any(one.get("text") not in reported for one in span.events)
    ]


def _is_decision(span: Span) -> bool:
    return span.internal and not _is_blank_add(span)


def _is_blank_add(span: Span) -> bool:
    return any(
        write.get("op") == "add" and not (write.get("text") or write.get("memory")) for write in span.events
    )


def _best_accounts(tree: Tree, kind: str) -> list[Span]:
    """A memory tool, the memory span in it and the vector query in that are one operation."""
    if len(spans := tree.of_kind(kind)) < 2:
        return spans
    outdone = set()
    for inner in spans:
        for outer in tree.above(inner):
            if outer.kind == kind and (inner.weak or outer.weak):
                outdone.add((inner if _worth(outer) >= _worth(inner) else outer).id)
                if kind == "search" and any(one.events[0].get("filtered") for one in (inner, outer)):
                    inner.events[0]["filtered"] = outer.events[0]["filtered"] = True
    return [span for span in spans if span.id not in outdone]


def _worth(span: Span) -> tuple[bool, ...]:
    """A tool that gives no memory's id has only its arguments to go by, and its extractor knows better."""
    is_named = _has_content(span) and any(event.get("memory") for event in span.events)
    return not span.weak, is_named, _is_decision(span), _has_content(span)


def _has_content(span: Span) -> bool:
    return any("results" in event or event.get("text") for event in span.events)


def _rounds(tree: Tree, calls: list[Span], searches: list[Span]) -> list[Round]:
    within: dict[str, list[Span]] = defaultdict(list)
    replying: dict[TraceTurn, list[Span]] = defaultdict(list)
    for call in calls:
        for around in tree.above(call):
            within[around.id].append(call)
        if call.kind == "model" and call.answer:
            replying[call.answer].append(call)
    asking = {one.id for one in calls if one.turns and (not one.is_guess or _is_wrapped(one, within[one.id]))}
    found = []
    for span in calls:
        if span.id in asking and not any(one.id in asking for one in tree.above(span)):
            twins = _twins(span, replying[span.answer]) if span.answer else []
            inner = {one.id: one for one in [*within[span.id], *twins]}.values()
            found.append(_round(span, sorted(inner, key=in_time_order), searches))
    answering = [span for span in calls if span.answer]
    if not found:
        return [Round(span, span.start, span.end, answer=span.answer) for span in answering[-1:]]
    rounds = _with_the_user(found, searches)
    if rounds[-1].answer is None:  # Some roots record only their output.
        outer = [span for span in answering if tree.is_within(rounds[-1].span, span)]
        rounds[-1].answer = outer[0].answer if outer else None
    return rounds


def _twins(step: Span, same_reply: list[Span]) -> list[Span]:
    """Some instrumentations report a step beside the model's call that it made, and not around it."""
    calls = same_reply if step.kind != "model" else []
    return [call for call in calls if step.start <= call.start and call.end <= step.end]


def _is_wrapped(span: Span, within: list[Span]) -> bool:
    """Whether the calls within it put its argument into their own words, and none passes it on as it is."""
    inner = [call for call in within if call.turns and not call.is_guess]
    asked = [call.turns[-1] for call in inner]
    is_passed_on = any(one.mark == span.turns[-1].mark for one in asked)
    return not is_passed_on and any(_quotes(one, span.turns[-1], shortest=1) for one in asked)


def _round(span: Span, inner: list[Span], searches: list[Span]) -> Round:
    """An agent has the user's own words. The model call that gave its answer has the history and the time."""
    round = Round(span, span.start, span.end, span.turns[:-1], span.turns[-1], span.answer, span.response)
    models = answering = [
        _round(call, [], searches) for call in inner if call.answer and call.kind == "model" and call.turns
    ]
    if span.kind == "model":
        count = len(round.history) if len(span.turns) < MOST_HISTORY else None
        round.given = [Given(span.prompt, span.is_cut, count)]
    elif span.prompt:
        round.given = [Given(span.prompt)]
    if span.answer and not span.answer.trimmed:
        models = [model for model in models if _quotes(span.answer, model.answer, shortest=1)]
    if models:
        source = _with_the_user(models, searches)[-1]
        round.answer = source.answer if not span.answer or span.answer.trimmed else span.answer
        round.end, round.response = source.end, source.response or span.response
        history = _shared_with_the_user(source, round, answering)
        round.history, round.given = round.history or history, _given(source, round, history)
    elif span.end == span.start:  # A Langfuse trace has no end of its own.
        round.end = max(one.end for one in [span, *inner, *searches])
    if not round.answer:
        round.answer = next((call.answer for call in reversed(inner) if call.answer), None)
    return round


def _shared_with_the_user(source: Round, round: Round, beside: list[Round]) -> list[TraceTurn]:
    """The start of a model's history that is the user's conversation.

    Not what a program puts between that and the question, nor an inner agent's own prompts and drafts.
    """
    history, question = source.history, round.question
    drafts = {(one.question.mark, one.answer.mark) for one in beside if one.question and one.answer}
    pairs = enumerate(pairwise(one.mark for one in history))
    end = next((index for index, pair in pairs if pair in drafts and beside[0] is not source), len(history))
    is_asked = question and (question.trimmed or _quotes(source.question, question, shortest=1))
    if end == len(history) and not is_asked:
        end = next((index for index, one in enumerate(history) if _quotes(one, question, shortest=1)), end)
    answers = [index for index, one in enumerate(history[:end]) if one.role == "assistant"]
    return history[: answers[-1] + 1] if answers else []


def _given(source: Round, round: Round, history: list[TraceTurn]) -> list[Given]:
    """The answering call's prompt, and the program's words around the question."""
    own, turns = source.given[0], source.span.turns[len(history) :]
    given = [own if own.history is None else own._replace(history=len(history))]
    texts = dict.fromkeys(_beside_the_question(one.text, round) for one in turns)
    return given + [Given(text) for text in texts if text and text != own.text]


def _beside_the_question(text: str, round: Round) -> str:
    return text.replace(round.question.text.strip() if round.question else "", "").strip()


def _set_results_apart(round: Round, searches: list[Span]) -> None:
    """A turn that holds a search's query and, beside that, its results is the query in a program's words."""
    if not round.question or "\n" not in (text := round.question.text):
        return
    for recall in (span.events[0] for span in searches):
        query = recall.get("query", "").strip()
        before, found, after = text.rpartition(query) if query else ("", "", "")
        starts_apart = before.rstrip(" ")[-1:] in ("", "\n", ":", "：")
        if not (found and starts_apart) or after.partition("\n")[0].strip():
            continue
        results = [one.get("text", "") for one in recall.get("results", ())]
        if any(len(one) >= SHORTEST_QUOTE and (one in before or one in after) for one in results):
            round.question = turn("user", query)
            round.given.append(Given((before + after).strip()))
            return


def _add_drafts(round: Round, models: list[Span]) -> None:
    """What another agent was given shaped the answer too, if its reply was passed on."""
    passed_on = [one.text for one in round.given] + [round.question.text if round.question else ""]
    for model in reversed(models[-MOST_RIVALS:]):
        draft = _beside_the_question(model.answer.text, round) if model.answer else ""
        if len(draft) >= SHORTEST_QUOTE and any(draft in text for text in passed_on):
            if model.prompt and model.prompt not in passed_on:
                round.given.append(Given(model.prompt))
            passed_on += [model.prompt, *(_beside_the_question(one.text, round) for one in model.turns)]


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
