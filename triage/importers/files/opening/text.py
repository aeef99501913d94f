"""Decodes a stream of bytes, whichever way it was saved."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO

from charset_normalizer import from_bytes

from triage.importers.limits import MOST_RECORD_CHARACTERS
from triage.importers.records import Unreadable

BLOCK = 1 << 16
TOO_LONG = f"A line or record is longer than the limit of {MOST_RECORD_CHARACTERS:,} characters."

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
    b"\x84\x31\x95\x33": "gb18030",
}
_HIGH = re.compile(rb"[\x80-\xff]+")
# The last branch also takes an emoji that was cut in half.
_UTF8 = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|\xf0[\x90-\xbf][\x80-\xbf]{0,2}")
_INSIDE_A_WORD = re.compile("(?<=[A-Za-z])[\u4e00-\u9fff](?=[a-z])")


def decode(stream: IO[bytes], encoding: str = "", notice: Callable[[str], object] = len) -> Iterator[str]:
    """Blocks of text, with every line ending as \\n."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    blocks = (newlines.decode(block) for block in _decoded(stream, encoding, notice))
    yield next(blocks, "").lstrip("\ufeff")
    yield from blocks
    yield newlines.decode("", final=True)


def split_head(blocks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Enough to tell what the text is, and the rest."""
    return "".join(islice(blocks, 2)), blocks


def lines(blocks: Iterable[str]) -> Iterator[str]:
    pending: list[str] = []
    length = 0
    for block in blocks:
        *whole, rest = block.split("\n")
        for line in whole:
            yield "".join([*pending, line, "\n"])
            pending, length = [], 0
        pending.append(rest)
        length += len(rest)
        if length > MOST_RECORD_CHARACTERS:
            raise Unreadable(TOO_LONG)
    if length:
        yield "".join(pending)


def check_encoding(name: str) -> None:
    try:
        b"text".decode(name, "replace")
    except (LookupError, ValueError):
        raise Unreadable(f"There is no encoding called {name}. Try utf-8, cp1252 or gb18030.") from None


def _decoded(stream: IO[bytes], encoding: str, notice: Callable[[str], object]) -> Iterator[str]:
    blocks: Iterator[bytes] = iter(partial(stream.read, BLOCK), b"")
    block = next(blocks, b"")
    encoding = encoding or _declared(block)
    # The first accent may come a long way in, and nothing needs deciding before it does.
    while not encoding and block and block.isascii():
        yield block.decode()
        block = next(blocks, b"")
    if not encoding:
        block += next(blocks, b"")
        encoding = _likeliest(block)
        if encoding != "utf-8":
            notice(
                f"The text is not UTF-8, and was read as {encoding}. If it looks wrong, name its encoding."
            )
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    try:
        for each in chain([block], blocks):
            text = decoder.decode(each)
            if "\ufffd" in text:
                notice("Some characters are damaged, and are stored as \ufffd.")
            yield text
        yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise Unreadable(f"The text is not {encoding}.") from None


def _declared(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[:2000:2].count(0), head[1:2000:2].count(0)
    if max(even, odd) > max(len(head[:2000]) / 16, 3 * min(even, odd), 2):
        return "utf-16-be" if even > odd else "utf-16-le"
    return ""


def _likeliest(sample: bytes) -> str:
    """Statistical detectors misjudge a few accents among ASCII, so the usual encodings are tested first."""
    runs = _HIGH.findall(sample)
    high = sum(map(len, runs))
    if sum(map(len, _UTF8.findall(sample))) >= 0.8 * high:
        return "utf-8"
    if _is_gb18030(sample):
        return "gb18030"
    if high > 2 * len(runs) and (best := from_bytes(sample[: sample.rfind(b"\n") + 1] or sample).best()):
        return best.encoding
    return "cp1252"


def _is_gb18030(sample: bytes) -> bool:
    """An accent and the letter after it are also a Chinese character, but a rare one, or inside a word."""
    try:
        text = codecs.getincrementaldecoder("gb18030")().decode(sample)
    except UnicodeDecodeError:
        return False
    codes = [each.encode("gb18030") for each in _INSIDE_A_WORD.sub("丂", text) if not each.isascii()]
    usual = sum(len(code) == 4 or (0xA1 <= code[0] <= 0xF7 and code[1] >= 0xA1) for code in codes)
    return usual > 0.7 * len(codes)
