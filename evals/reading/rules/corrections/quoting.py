"""Blanks out what a user quoted or pasted, leaving every other character at its offset."""

import re

# People object at the start or the end of a message. The middle of a very long one is pasted material.
HEAD, TAIL = 6000, 2000
# Answers and earlier turns are only evidence, and there are many more of them to read.
_CONTEXT_HEAD, _CONTEXT_TAIL = 1500, 500

# Each repetition is bounded, stops at its own opening mark or cannot fail, so the search is linear.
_QUOTED = re.compile(
    r"""
      ```.*?(?:```|\Z)
    | `[^`\n]+`
    | "[^"]{1,600}" | “[^“”]+” | „[^„“”]+[“”"] | «[^«»]+» | 「[^「」]+」 | 『[^『』]+』 | 《[^《》]+》
    | (?<!\w)['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,200}+['’](?!\w)
    | ^[ ]{0,3}(?:>|//|\#[ ])[^\n]*
    | ^(?:[ ]{4}|\t)[^\n]*
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_SPEAKER_LINE = re.compile(r"^(?:\[[^\]\n]{1,30}\] ?)?\w{1,12}(?: \w{1,12})?[:：][^\n]+", re.MULTILINE)
_SINGLE_TERM = re.compile(r"[\"“„«「『'‘] ?(?:[A-Za-zÀ-ÿ0-9-]{1,30}|\w{1,3})[.,]? ?\W")


def own_words(text: str) -> str:
    """The text with quotations, code, transcripts and the middle of a long message turned into spaces."""
    text = _QUOTED.sub(_blank_unless_term, text)
    if "\n" in text:
        without_transcript, speakers = _SPEAKER_LINE.subn(_blank, text)
        if speakers > 1:
            text = without_transcript
    if len(text) - text.count(" ") > HEAD + TAIL:
        text = text[:HEAD] + "\n".ljust(len(text) - HEAD - TAIL) + text[-TAIL:]
    return text


def ends_of(text: str) -> str:
    """A long text without its middle, for when offsets do not matter."""
    if len(text) <= _CONTEXT_HEAD + _CONTEXT_TAIL:
        return text
    return f"{text[:_CONTEXT_HEAD]}\n{text[-_CONTEXT_TAIL:]}"


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _blank_unless_term(found: re.Match[str]) -> str:
    # One quoted word is a name or a term that the user is speaking about, not someone else's speech.
    return found[0] if _SINGLE_TERM.fullmatch(found[0]) else _blank(found)
