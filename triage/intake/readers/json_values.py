"""Streams the values of JSON Lines or of a JSON array."""

import json
from collections.abc import Iterator
from itertools import chain, count
from typing import IO

from triage.intake.readers.records import Record, Unreadable

_BLOCK = 1 << 16
_decode = json.JSONDecoder(strict=False).raw_decode


def json_values(text: IO[str]) -> Iterator[Record]:
    head = text.read(_BLOCK)
    if head.lstrip().startswith("["):
        return _array(head.lstrip()[1:], text)
    head += text.readline()
    if head.strip() and not any(line.lstrip().startswith("{") for line in head.split("\n")):
        raise Unreadable("This is neither JSON Lines nor a JSON array of events.")
    return _lines(chain(head.removesuffix("\n").split("\n"), text))


def _lines(lines: Iterator[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield Record(number, json.loads(line, strict=False))
            except (ValueError, RecursionError) as error:
                yield Record(number, problem=_not_json(error))


def _array(buffer: str, text: IO[str]) -> Iterator[Record]:
    for position in count(1):
        while True:
            buffer = buffer.lstrip(" \t\r\n,")
            if buffer.startswith("]"):
                return
            try:
                value, end = _decode(buffer)
                break
            except (ValueError, RecursionError) as error:
                more = text.read(max(_BLOCK, len(buffer)))
                if not more:
                    yield Record(position, problem=f"{_not_json(error)} The array was read up to here.")
                    return
                buffer += more
        yield Record(position, value)
        buffer = buffer[end:]


def _not_json(error: Exception) -> str:
    detail = error.msg if isinstance(error, json.JSONDecodeError) else "a value is too large or too deep"
    return f"Not valid JSON: {detail}."
