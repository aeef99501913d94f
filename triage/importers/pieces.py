"""Cuts a large OTLP request in protobuf into small ones, so that it is never in memory whole.

A request lists resources, a resource lists scopes, and a scope lists spans or log records. Protobuf merges a
message's fields in whatever order they come, so a piece is a run of spans after its scope's other fields.
"""

import os
from collections.abc import Iterator
from itertools import count
from typing import IO, NamedTuple

from triage.importers.bodies import TooLarge
from triage.importers.limits import MIB, MOST_BODY_BYTES, MOST_SPANS
from triage.importers.records import Unreadable

PIECE_BYTES = 8 * MIB
NOT_PROTOBUF = "The body is not an OTLP protobuf request for this route."
TOO_MANY = f"The limit is {MOST_SPANS:,} spans or log records in a request. Send smaller batches."

_VARINT, _DELIMITED, _FIXED_SIZES = 0, 2, {1: 8, 5: 4}
_LISTS = (1 << 3 | _DELIMITED, 2 << 3 | _DELIMITED, 2 << 3 | _DELIMITED)
"""The tags of the three lists, from the outermost. They are the same for traces and logs."""


class _Field(NamedTuple):
    tag: int
    start: int
    content: int
    end: int


def pieces_of(body: IO[bytes]) -> Iterator[bytes]:
    """Requests that together hold the same spans or log records, in the same order."""
    return _Cutter(body).cut(0, body.seek(0, os.SEEK_END), _LISTS)


class _Cutter:
    def __init__(self, body: IO[bytes]) -> None:
        self.body, self.seen = body, count(1)

    def cut(self, start: int, end: int, lists: tuple[int, ...]) -> Iterator[bytes]:
        if end - start <= PIECE_BYTES or not lists:
            yield self._read(start, end)
            return
        shared, members = bytearray(), []
        for field in self._fields(start, end):
            if field.tag == lists[0]:
                members.append(field)
            else:
                shared += self._read(field.start, field.end)
                _check_size(len(shared))
        piece = bytearray()
        for member in members:
            for part in self.cut(member.content, member.end, lists[1:]):
                piece += _varint(member.tag) + _varint(len(part)) + part
                if len(piece) >= max(PIECE_BYTES, len(shared)):
                    yield bytes(shared + piece)
                    piece.clear()
        if piece:
            yield bytes(shared + piece)

    def _fields(self, start: int, end: int) -> Iterator[_Field]:
        while start < end:
            if next(self.seen) > MOST_SPANS:
                raise TooLarge(TOO_MANY)
            self.body.seek(start)
            tag = self._number()
            if tag & 7 == _DELIMITED:
                size = self._number()
            elif tag & 7 == _VARINT:
                self._number()
                size = 0
            elif not (size := _FIXED_SIZES.get(tag & 7, 0)):
                raise Unreadable(NOT_PROTOBUF)
            field = _Field(tag, start, self.body.tell(), self.body.tell() + size)
            if field.end > end or tag >> 3 == 0:
                raise Unreadable(NOT_PROTOBUF)
            yield field
            start = field.end

    def _number(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            if not (byte := self.body.read(1)):
                break
            number |= (byte[0] & 127) << shift
            if byte[0] < 128:
                return number
        raise Unreadable(NOT_PROTOBUF)

    def _read(self, start: int, end: int) -> bytes:
        _check_size(end - start)
        self.body.seek(start)
        return self.body.read(end - start)


def _check_size(size: int) -> None:
    if size > MOST_BODY_BYTES:
        raise TooLarge(f"The limit for one span is {MOST_BODY_BYTES // MIB} MiB. Shorten its attributes.")


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
