"""The few words of a fact that a check should look for."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from evals.text import Kind, Term, mentions, terms

_LONGEST = {Kind.CHARACTER: 4, Kind.WORD: 2}
# Words that carry a sentence and not its fact. Any answer might use them, and a right one need not.
_LIGHT = frozenset(
    term.key
    for term in terms(
        "go get make take give come see say tell think know want need like love enjoy use keep put try look "
        "feel find start live work prefer plan mention back up down out off over away again always usually "
        "often sometimes recently last next new good great thing way lot time day today yesterday"
    )
)


def key_phrase(text: str, *, witnesses: Sequence[str], avoid: Sequence[str], rivals: Sequence[str]) -> str:
    """The words of `text` that best tell the right answer from a wrong one, or nothing if none do.

    `witnesses` say the same fact in other words. The phrase is in none of the texts to `avoid`, and
    if possible shares no word with the `rivals`.
    """
    vouched = [_keys([witness]) for witness in witnesses if witness != text]
    banned, common = _keys(avoid), _keys(rivals)

    def worth(term: Term) -> tuple[int, bool, bool, bool] | None:
        key = term.key, term.negated
        if not term.meaningful or key in banned or (term.kind is Kind.WORD and term.key in _LIGHT):
            return None
        return sum(key in keys for keys in vouched), term.detail, key not in common, not term.negated

    runs = [
        (rank, list(run)) for (rank, _), run in groupby(terms(text), lambda t: (worth(t), t.clause)) if rank
    ]
    # Among equals the last wins: a sentence tends to end on its news.
    for rank, run in sorted(runs, key=lambda pair: (pair[0], pair[1][0].start), reverse=True):
        longest = _LONGEST.get(run[-1].kind, len(run))
        if run[-1].kind is Kind.WORD and not rank[0]:
            longest = 1  # With no witness, a second word is more likely the speaker's manner than the fact.
        phrase = _spelled(text, run[-longest:])
        if mentions(text, phrase) and not any(mentions(other, phrase) for other in avoid):
            return phrase
    return ""


def _keys(texts: Iterable[str]) -> set[tuple[str, bool]]:
    return {(term.key, term.negated) for text in texts for term in terms(text)}


def _spelled(text: str, run: Sequence[Term]) -> str:
    words = text[run[0].start : run[-1].end]
    if not run[0].negated:
        return words
    return f"不{words}" if run[0].kind is Kind.CHARACTER else f"not {words}"
