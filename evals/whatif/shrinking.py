"""The few memories of a store that still make a case fail in the same way."""

from collections.abc import Callable, Collection

from evals.runs.results import CaseResult, Outcome
from evals.sets import Case, Store
from evals.text import mentions

MOST_TRIES = 60


def shrink(case: Case, store: Store, failure: CaseResult, attempt: Callable[[Store], CaseResult]) -> Store:
    """Removes runs of memories, halving their length, while the same checks fail.

    What the checks name always stays: without it, the case would fail whatever was fixed.
    """
    needed = _needed(case, store)
    spare = [memory.id for memory in store.seeds if memory.id not in needed]
    size, tries = len(spare), 0
    while size:
        start = 0
        while start < len(spare) and tries < MOST_TRIES:
            fewer, tries = spare[:start] + spare[start + size :], tries + 1
            if _outcomes(attempt(_only(store, {*needed, *fewer}))) == _outcomes(failure):
                spare = fewer
            else:
                start += size
        size //= 2
    return _only(store, {*needed, *spare})


def is_anchored(case: Case, store: Store) -> bool:
    """Whether the memories that a pass depends on can be told from the rest."""
    wanted = [one for one in case.expect.recalled + case.expect.answer if one.phrases]
    texts = [item.text for item in store.seeds] + [item.text for item in store.messages]
    is_held = (any(mentions(text, phrase) for text in texts for phrase in one.phrases) for one in wanted)
    return not case.expect.rubric and all(is_held)


def _needed(case: Case, store: Store) -> set[str]:
    wanted = case.expect.wanted
    ids = {*case.forget, *(one.id for one in wanted if one.id)}
    phrases = [phrase for one in wanted for phrase in one.phrases]
    for memory in store.seeds:
        if set(memory.sources) & set(case.expect.sources) or any(mentions(memory.text, p) for p in phrases):
            ids.add(memory.id)
    # A fix may follow the links between memories, so whole chains stay.
    links = [{m.id, other} for m in store.seeds for other in (m.supersedes, *m.derived_from) if other]
    while joined := [link for link in links if link & ids and link - ids]:
        ids.update(*joined)
    return ids


def _only(store: Store, ids: Collection[str]) -> Store:
    own, shared = (tuple(m for m in some if m.id in ids) for some in (store.memories, store.shared))
    return Store(memories=own, shared=shared, messages=store.messages)


def _outcomes(result: CaseResult) -> list[Outcome]:
    return [check.outcome for check in result.telling_attempt.checks]
