"""Whether two memories say the same thing."""

from functools import lru_cache

from evals.text import lexicon
from evals.text.folding import fold
from evals.text.splitting import terms
from evals.text.term import Kind, Term

_TURNING = lexicon.TURNING | {lexicon.stem(word) for word in lexicon.TURNING}
_LIKING = {"love": "like", "enjoy": "like"}
_LEAST_SHARED = 0.8
_DOCUMENT = 10_000  # Characters. Only an exact copy of so long a text is worth the time to find.


def same(a: str, b: str) -> bool:
    """Whether one repeats the other, give or take grammar and a word in five.

    A swapped word is never a repeat, nor is a changed negation, number, date or name.
    """
    if max(len(a), len(b)) > _DOCUMENT:
        return a == b
    fewer, more = _claims(a), _claims(b)
    if len(fewer) > len(more):
        fewer, more = more, fewer
    if not fewer:
        return fold(a) == fold(b)
    if not fewer <= more or len(fewer) < _LEAST_SHARED * len(more):
        return False
    ours, theirs = terms(a), terms(b)
    # A name that opens a sentence looks like any word, so either text may vouch for it.
    names = {term.key for term in ours + theirs if term.kind is Kind.NAME}
    return _details(ours, names) == _details(theirs, names)


def gist(text: str) -> tuple[tuple[str, bool], ...]:
    """Equal for texts that differ only in grammar, word order and the forms of their words."""
    return tuple(sorted(_claims(text[:_DOCUMENT])))


@lru_cache(maxsize=1024)
def _claims(text: str) -> frozenset[tuple[str, bool]]:
    return frozenset((_LIKING.get(t.key, t.key), t.negated) for t in terms(text) if t.meaningful)


def _details(found: tuple[Term, ...], names: set[str]) -> tuple[list[str], list[str], set[str]]:
    return (
        [term.key for term in found if term.key in names],
        [term.key for term in found if term.kind in (Kind.NUMBER, Kind.DATE)],
        {term.key for term in found if term.key in _TURNING},
    )
