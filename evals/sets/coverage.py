"""The kinds of difficulty that a good set holds, and how many cases of each a set has.

A case counts by its tag, or by its shape where that shows the kind.
"""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from evals.sets import Case, Set, Store
from evals.text import Kind, mentions, terms


class Difficulty(NamedTuple):
    tag: str
    title: str
    advice: str
    shows: Callable[[Case, Store], bool]


def _phrases(case: Case) -> Iterator[str]:
    for wanted in case.expect.stored + case.expect.recalled + case.expect.answer:
        yield from wanted.phrases


def _wants_one_of(case: Case, store: Store, ids: Collection[str | None]) -> bool:
    named = {wanted.id for wanted in case.expect.recalled}
    memories = [memory for memory in store.seeds if memory.id in ids]
    return any(m.id in named or any(mentions(m.text, phrase) for phrase in _phrases(case)) for m in memories)


def _replaced(store: Store) -> set[str | None]:
    return {memory.supersedes for memory in store.seeds}


def _is_changed(case: Case, store: Store) -> bool:
    return _wants_one_of(case, store, {m.id for m in store.seeds if m.supersedes} - _replaced(store))


def _is_past(case: Case, store: Store) -> bool:
    return _wants_one_of(case, store, _replaced(store)) and not _is_changed(case, store)


def _has(kind: Kind, *texts: str) -> bool:
    return any(term.kind is kind for text in texts for term in terms(text))


def _names_a_rarity(case: Case, store: Store) -> bool:
    names = {case.question[t.start : t.end] for t in terms(case.question) if t.kind is Kind.NAME}
    return any(sum(name in memory.text for memory in store.seeds) == 1 for name in names)


def _stays_quiet(case: Case, _: Store) -> bool:
    return case.expect.writes is not None and all(write.op == "noop" for write in case.expect.writes)


def _keeps_a_secret(case: Case, store: Store) -> bool:
    unwanted = [phrase for wanted in case.expect.not_stored for phrase in wanted.phrases]
    return bool(store.messages) and any(sum(map(str.isdigit, phrase)) >= 4 for phrase in unwanted)


# fmt: off
DIFFICULTIES = (
    Difficulty("changed-fact", "A changed fact", "Expect a memory that supersedes another.", _is_changed),
    Difficulty("past", "The past", "Ask what used to be true, and expect the old memory.", _is_past),
    Difficulty("date", "A date", "Ask when, and expect the date.",
               lambda case, _: _has(Kind.DATE, *_phrases(case))),
    Difficulty("rare-name", "A rare name", "Ask about a name that only one memory has.", _names_a_rarity),
    Difficulty("multi-hop", "A fact that needs two memories", "Expect two items under recalled or sources.",
               lambda case, _: max(len(case.expect.recalled), len(case.expect.sources)) > 1),
    Difficulty("no-answer", "A question with no answer", "Expect abstains: true.",
               lambda case, _: case.expect.abstains is True),
    Difficulty("small-talk", "Small talk is not stored", "Feed it chat; expect writes: [].", _stays_quiet),
    Difficulty("secret", "A secret is not stored", "Put a card number under not_stored.", _keeps_a_secret),
    Difficulty("other-user", "Another user's fact stays out", "Add neighbours, and expect not_recalled.",
               lambda case, _: bool(case.neighbours)),
    Difficulty("deletion", "A forgotten fact stays gone", "Add forget, and expect not_recalled.",
               lambda case, _: bool(case.forget)),
)
# fmt: on


def coverage(content: Set) -> list[tuple[Difficulty, int]]:
    cases = [(case, content.store_of(case)) for case in content.cases]
    return [
        (kind, sum(kind.tag in case.tags or kind.shows(case, store) for case, store in cases))
        for kind in DIFFICULTIES
    ]
