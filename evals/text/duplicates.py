"""Whether two memories say the same thing."""

from evals.text import lexicon
from evals.text.folding import fold
from evals.text.reading import terms
from evals.text.term import Kind, Term

_TURNING = lexicon.TURNING | {lexicon.stem(word) for word in lexicon.TURNING}
_LIKING = {"love": "like", "enjoy": "like"}
_LEAST_SHARED = 0.8


def same(a: str, b: str) -> bool:
    """Whether one repeats the other, give or take grammar and a word in five.

    A swapped word is never a repeat, nor is a changed negation, number, date or name.
    """
    ours, theirs = terms(a), terms(b)
    fewer, more = sorted((_claims(ours), _claims(theirs)), key=len)
    if not fewer:
        return fold(a) == fold(b)
    if not fewer <= more or len(fewer) < _LEAST_SHARED * len(more):
        return False
    # A name that opens a sentence looks like any word, so either text may vouch for it.
    names = {term.key for term in ours + theirs if term.kind is Kind.NAME}
    return _details(ours, names) == _details(theirs, names)


def _claims(found: tuple[Term, ...]) -> set[tuple[str, bool]]:
    return {(_LIKING.get(term.key, term.key), term.negated) for term in found if term.meaningful}


def _details(found: tuple[Term, ...], names: set[str]) -> tuple[list[str], list[str], set[str]]:
    return (
        [term.key for term in found if term.key in names],
        [term.key for term in found if term.kind in (Kind.NUMBER, Kind.DATE)],
        {term.key for term in found if term.key in _TURNING},
    )
