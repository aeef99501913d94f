"""Tries a target against the protocol, in scratch scopes."""

from collections.abc import Iterator

from evals.errors import TargetError
from evals.results import Outcome
from evals.runner import Plan, replay
from evals.scopes import Ledger, Scopes
from evals.setfile import parse_set
from evals.sets import Memory, Store
from evals.targets.protocol import Target

# More than the page that most stores return when they are not told a limit.
_MANY = 120

_SET = """
stores:
  ours:
    memories:
      - {id: m1, text: Keeps a tortoise named Pip, time: 2026-01-05T09:00:00Z}
      - {id: m2, text: Rides a green bicycle to work, time: 2026-01-06T09:00:00Z}
  theirs:
    memories: [{id: n1, text: Plays the oboe in an orchestra}]
  talk:
    messages: [{id: u1, text: I live in Ghent., time: 2026-01-05T09:00:00Z}]
cases:
  - {id: finds a seeded memory, store: ours, question: 'Who is my tortoise?', expect: {recalled: [Pip]}}
  - id: keeps scopes apart
    store: ours
    neighbours: [theirs]
    question: Who plays the oboe in an orchestra?
    expect: {not_recalled: [oboe]}
  - {id: forgets one memory, store: ours, forget: [m1], expect: {not_stored: [Pip], stored: [bicycle]}}
  - {id: ingests a message, store: talk, question: 'Where do I live?', expect: {not_recalled: [oboe]}}
  - {id: answers a question, store: ours, question: 'What do I ride?', expect: {not_in_answer: [oboe]}}
"""

Finding = tuple[str, Outcome, str]


def check_target(target: Target, ledger: Ledger) -> Iterator[Finding]:
    """What was tried, how it went, and why if it did not pass."""
    plan = Plan(parse_set(_SET))
    results = {result.id: result for result in replay(plan, plan.set.cases, target, ledger)}
    for case in plan.set.cases:
        yield case.id, results[case.id].outcome, "; ".join(results[case.id].reasons)
    yield from _check_listing(target, ledger)


def _check_listing(target: Target, ledger: Ledger) -> Iterator[Finding]:
    title = "lists every page, and drops only its own scope"
    if lacking := [operation for operation in ("seed", "list", "drop") if not target.can(operation)]:
        yield title, Outcome.SKIPPED, f"the target has no `{lacking[0]}` operation"
        return
    scopes = Scopes(target, ledger, 2)
    try:
        problem = _listing_problem(target, scopes.take(), scopes.take())
        yield title, Outcome.FAILED if problem else Outcome.PASSED, problem
    except TargetError as error:
        yield title, Outcome.ERROR, str(error)
    finally:
        scopes.settle()


def _listing_problem(target: Target, scope: str, beside: str) -> str:
    many = tuple(Memory(text=f"Locker {n} opens with code {n * 7919}") for n in range(1, _MANY + 1))
    target.seed(scope, Store(memories=many))
    target.seed(beside, Store(memories=(Memory(text="Plays the oboe"),)))
    listing = target.listing(scope)
    if listing.complete and len(listing.memories) != _MANY:
        return (
            f"{_MANY} memories were seeded, and a list that claims to be complete has {len(listing.memories)}"
        )
    target.drop(scope)
    if left := target.listing(scope).memories:
        return f"{len(left)} memories are still listed after the drop"
    return "" if target.listing(beside).memories else "dropping one scope emptied another"
