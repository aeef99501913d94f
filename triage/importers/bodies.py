"""A request's body: whole, inflated, and within the limit."""

import zlib

from django.http import HttpRequest

from evals.errors import Refused
from triage.importers.limits import MIB, MOST_BODY_BYTES
from triage.importers.records import Unreadable


class TooLarge(Refused):
    status = 413


class Unsupported(Refused):
    status = 415


def body_of(request: HttpRequest, *, is_text: bool = True) -> bytes:
    # Without a Content-Length Django reads nothing, which would pass for an empty request.
    is_chunked = not request.META.get("CONTENT_LENGTH") and request.META.get("wsgi.input_terminated")
    body = (request.META["wsgi.input"] if is_chunked else request).read(MOST_BODY_BYTES + 1)
    if not body and "chunked" in request.headers.get("Transfer-Encoding", "") and not is_chunked:
        raise Unreadable(
            "This server cannot read a chunked body. Send a Content-Length, or use badcase serve."
        )
    encoding = request.headers.get("Content-Encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise Unsupported("Content-Encoding must be gzip or deflate, or be left out.")
    if encoding not in ("", "identity") and len(body) <= MOST_BODY_BYTES:
        body = _inflated(body, encoding)
    if len(body) > MOST_BODY_BYTES:
        raise TooLarge(f"The limit is {MOST_BODY_BYTES // MIB} MiB after inflating. Send smaller batches.")
    try:
        if is_text:
            body.decode()
    except UnicodeDecodeError as error:
        raise Unreadable(f"The body is not valid UTF-8, at byte {error.start:,}. Send it as UTF-8.") from None
    return bytes(body)


def _inflated(body: bytes, encoding: str) -> bytes:
    """Stops just past the limit. Some senders' deflate has no header, and a gzip may have several members."""
    is_bare = encoding == "deflate" and not (
        body[:1] and body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0
    )
    inflated = bytearray()
    for _ in range(1000):
        if not body or len(inflated) > MOST_BODY_BYTES:
            return bytes(inflated)
        inflater = zlib.decompressobj(-zlib.MAX_WBITS if is_bare else zlib.MAX_WBITS | 32)
        try:
            inflated += inflater.decompress(body, MOST_BODY_BYTES + 1 - len(inflated))
        except zlib.error:
            break
        if not inflater.eof and len(inflated) <= MOST_BODY_BYTES:
            break
        body = inflater.unused_data
    raise Unreadable(f"The body is not whole {encoding} data, which its Content-Encoding says that it is.")
