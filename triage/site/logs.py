"""Keeps users' text out of the logs.

Exceptions quote the values that caused them, and libraries log paths and payloads. So a line is built only
from what is known to be code: templates, numbers, routes, exception types and frames.
"""

import errno
import linecache
import logging
import logging.config
import re
import threading
import traceback
from collections.abc import Mapping
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest

logger = logging.getLogger(__name__)

WITHHELD = "…"
_PLACEHOLDER = re.compile(r"%%|%(?:\((\w+)\))?[-+#0-9.]*[a-z]")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}


def configure(config: dict[str, Any]) -> None:
    logging.config.dictConfig(config)
    take_over_stderr()


def take_over_stderr() -> None:
    """Python would print a warning, a thread's last error and a line that it failed to log as they are."""
    logging.raiseExceptions = False
    logging.captureWarnings(True)
    threading.excepthook = _thread_ended


def _thread_ended(end: threading.ExceptHookArgs) -> None:
    if not isinstance(end.exc_value, SystemExit):
        logger.error("A thread ended with an error.", exc_info=end.exc_value)


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}"
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, DisallowedHost):
            return f"{line} Its Host header is not allowed. If the name is yours, set BADCASE_URL to it."
        return f"{line}\n{_traceback(error)}" if error else line


def _message(record: logging.LogRecord) -> str:
    if isinstance(request := getattr(record, "request", None), HttpRequest):
        method = request.method if request.method in _METHODS else "A request for"
        route = f"/{request.resolver_match.route}" if request.resolver_match else WITHHELD
        return f"{method} {route} got {getattr(record, 'status_code', 'an error')}."
    if record.name == "py.warnings":
        place = re.match(r".+?:\d+: \w+", record.getMessage())
        return place[0] if place else WITHHELD
    if record.name.startswith("triage."):
        return _filled(record, keep=(int, float, str))
    return _filled(record, keep=(int, float)) if record.args else _literal_start(record)


def _filled(record: logging.LogRecord, *, keep: tuple[type, ...]) -> str:
    """The template, with only the arguments whose type is in `keep`."""
    named = record.args if isinstance(record.args, Mapping) else {}
    positional = iter(record.args if isinstance(record.args, tuple) else ())

    def fill(placeholder: re.Match[str]) -> str:
        if placeholder[0] == "%%":
            return "%"
        key = placeholder[1]
        value = named.get(key) if key else next(positional, None)
        names_task = record.name == "celery.app.trace" and key in ("name", "id", "description")
        if isinstance(value, keep) or names_task:
            return str(value)
        return _kind(value) if isinstance(value, BaseException) else WITHHELD

    return " ".join(_PLACEHOLDER.sub(fill, record.msg).split()) if isinstance(record.msg, str) else WITHHELD


def _literal_start(record: logging.LogRecord) -> str:
    """A library may have filled in its message already, so keep only as much as its own source spells out."""
    message, source = " ".join(str(record.msg).split()), "".join(linecache.getlines(record.pathname))
    starts = accumulate(message.split(), lambda start, word: f"{start} {word}")
    literal = max(takewhile(lambda start: f'"{start}' in source or f"'{start}" in source, starts), default="")
    place = "/".join(Path(record.pathname).parts[-2:])
    return message if literal == message else f"{literal} {WITHHELD} ({place}:{record.lineno})".lstrip()


def _traceback(error: BaseException) -> str:
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and not any(link is seen for seen in chain):
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return "\nwhich led to:\n".join(
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(link.__traceback__))}{_kind(link)}"
        for link in reversed(chain)
    )


def _kind(error: BaseException) -> str:
    """Its type, and the code that the system or the database gave it, such as ENOSPC."""
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    code = getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)
    if isinstance(error, OSError) and isinstance(error.errno, int):
        code = errno.errorcode.get(error.errno)
    return f"{name} [{code}]" if code else name
