"""Whether a text says a phrase."""

import re
from collections.abc import Iterator, Sequence

from evals.text.folding import fold
from evals.text.splitting import terms
from evals.text.term import Kind, Term

_SKIPPED = frozenset({"a", "an", "the", "do", "does", "did", "'s", "的", "了"})
_CURRENCIES = frozenset("$€£")


def mentions(text: str, phrase: str) -> bool:
    """Whether the text has the phrase in whole words, and denies it only if the phrase does too."""
    return any(
        all(ours.negated == theirs.negated for ours, theirs in pairs if theirs.meaningful)
        for pairs in _occurrences(text, phrase)
    )


def contains(text: str, phrase: str) -> bool:
    """Like `mentions`, but a denial counts: a secret has leaked even in a sentence with "not"."""
    return any(True for _ in _occurrences(text, phrase))


def _occurrences(text: str, phrase: str) -> Iterator[list[tuple[Term, Term]]]:
    wanted: Sequence[Term] = terms(phrase)
    present: Sequence[Term] = terms(text)
    if not wanted or re.search(r"\w[+#]", phrase):
        # Symbols are not terms, yet "C++" is not "C".
        if phrase.strip() and re.search(rf"(?<![a-z\d]){re.escape(fold(phrase))}", fold(text)):
            yield []
        return
    if any(term.meaningful for term in wanted):
        wanted, present = _spoken(phrase, wanted), _spoken(text, present)
    keys = [term.key for term in wanted]
    for index, term in enumerate(present):
        if term.key == keys[0]:
            window = present[index : index + len(keys)]
            if [other.key for other in window] == keys:
                yield list(zip(window, wanted, strict=True))


def _spoken(text: str, found: Sequence[Term]) -> list[Term]:
    """The terms that a phrase must match one for one, with "$5" in the order of "5 dollars"."""
    kept = [
        term
        for term in found
        if term.kind is not Kind.NEGATION and (term.key not in _SKIPPED or _is_letter(text, term))
    ]
    for index in reversed(range(len(kept) - 1)):
        sign, amount = kept[index : index + 2]
        if text[sign.start] in _CURRENCIES and amount.kind is Kind.NUMBER and sign.end == amount.start:
            kept[index : index + 2] = amount, sign
    return kept


def _is_letter(text: str, term: Term) -> bool:
    """The A of "vitamin A" is not an article."""
    return text[term.start : term.end] == "A" and text[: term.start][-2:-1].isalnum()
