"""Turns text into the plain words that patterns are written in."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import OSA

from evals.reading.corrections import Span
from evals.reading.rules.corrections.sieve import Sieve

PAUSE, STOP, QUESTION = ",", ".", "?"
SENTENCE_ENDS = frozenset({STOP, QUESTION})
MARKS = SENTENCE_ENDS | {PAUSE}

HAN = "\u3400-\u9fff"
HIRAGANA = "\u3041-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc"
_LETTER = r"[0-9A-Za-zÀ-ÖØ-öø-\u02af\u0300-\u1fff\uac00-\ud7af０-９Ａ-Ｚａ-ｚｦ-ﾟ]"
# Chinese and Japanese leave no spaces, so each character is a word, except that katakana runs together.
# Tokens are kept short because they are cached.
_TOKEN = re.compile(
    rf"{_LETTER}{{1,40}}(?:(?:['’`´]|(?<=\d)[.:,](?=\d)){_LETTER}{{1,40}}){{0,3}}"
    rf"|[{HAN}{HIRAGANA}]|[{KATAKANA}]{{1,40}}"
    rf"|(?<=[{HAN}{HIRAGANA}])[ \u3000]{{1,40}}(?=[{HAN}{HIRAGANA}])"
    r"|[.!?。！？\n][.!?。！？\s]{0,40}|[,;:，、；：…—–()（）¿～\U0001f300-\U0001faff]|(?<= )-{1,3}(?= )"
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_APOSTROPHES = re.compile("[’`´]")
_STRETCHED = re.compile(r"([a-z])\1{2,}")

Speller = Callable[[str], tuple[str, ...]]


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def plain(text: str) -> str:
    """Without case and accents."""
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


@lru_cache(maxsize=50_000)
def fold(token: str) -> str:
    """A word without its case and accents, or the mark that a run of punctuation stands for."""
    if not token[0].isalnum():
        if "?" in token or "？" in token:
            return QUESTION
        return STOP if token[0] in ".!。！\n" and not token.startswith("..") else PAUSE
    return plain(_APOSTROPHES.sub("'", token)).replace(" ", "") or PAUSE


class Spelling:
    """Maps each token to standard words: "dont" to "do not", "alredy" to "already", "說" to "说"."""

    def __init__(
        self, variants: Mapping[str, str], keywords: Collection[str], known: Collection[str]
    ) -> None:
        self._variants = {fold(variant): standard for variant, standard in variants.items()}
        self._keywords = sorted(keywords)
        self._known = known
        self.standard = lru_cache(maxsize=50_000)(self._standard)

    def _standard(self, token: str) -> tuple[str, ...]:
        word = _STRETCHED.sub(r"\1", fold(token))
        if standard := self._variants.get(word) or self._variants.get(word.replace("'", "")):
            return tuple(map(fold, tokens(standard)))
        if "'" in word:
            return tuple(each for part in word.split("'") if part for each in self._standard(part))
        return (self._mended(word),)

    def _mended(self, word: str) -> str:
        if len(word) < 5 or word in self._known:
            return word
        # People seldom mistype a first letter, and words that differ there are usually both real.
        alike = [keyword for keyword in self._keywords if keyword[0] == word[0]]
        nearest = process.extractOne(word, alike, scorer=OSA.distance, score_cutoff=1)
        return nearest[0] if nearest else word


class Passage:
    """Text as standard words and marks, each followed by a space, between two full stops."""

    def __init__(self, original: str, spell: Speller, sieve: Sieve | None = None) -> None:
        self.original = original
        self._spell = spell
        self.words = list(chain.from_iterable(map(spell, tokens(original))))
        self.vocabulary = frozenset(self.words)
        self.candidates = sieve.candidates(self.vocabulary) if sieve else 0
        self.line = f"{STOP} {' '.join(self.words)} {STOP} "

    def _word_range(self, span: Span) -> Span:
        """The indexes in `words` of a span of `line`."""
        first = self.line.count(" ", 0, span[0]) - 1
        return first, min(first + self.line.count(" ", *span), len(self.words))

    def within(self, span: Span) -> list[str]:
        """The words of a span of `line`."""
        return self.words[slice(*self._word_range(span))]

    def around(self, span: Span, ends: Collection[str]) -> list[str]:
        """The words of a span of `line`, widened on both sides to the nearest mark in `ends`."""
        first, last = self._trimmed(span)
        while first and self.words[first - 1] not in ends:
            first -= 1
        while last < len(self.words) and self.words[last] not in ends:
            last += 1
        return self.words[first:last]

    def in_one_sentence(self, one: Span, other: Span) -> bool:
        return SENTENCE_ENDS.isdisjoint(self.line[slice(*sorted((one[0], other[0])))].split())

    def as_typed(self, span: Span) -> Span:
        """Where a span of `line` is in the original text."""
        first, last = self._trimmed(span)
        return self._offsets[first][0], self._offsets[last - 1][1]

    def _trimmed(self, span: Span) -> Span:
        first, last = self._word_range(span)
        while last - first > 1 and self.words[last - 1] in MARKS:
            last -= 1
        while last - first > 1 and self.words[first] in MARKS:
            first += 1
        return first, last

    @cached_property
    def _offsets(self) -> list[Span]:
        return [found.span() for found in _TOKEN.finditer(self.original) for _ in self._spell(found[0])]
