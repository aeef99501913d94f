"""Tells trouble with the database or the disk, which passes, from a fault in the work itself."""

import errno
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

FULL = "The disk is full."
UNWRITABLE = "The database cannot be written to: its disk may be full, read-only or failing."
BUSY = "The database is busy."
DOWN = "The database is down or cannot be reached."
RETRY_SECONDS = 1

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
_SQLITE = {
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_IOERR: UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: UNWRITABLE,
    sqlite3.SQLITE_READONLY: UNWRITABLE,
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_LOCKED: BUSY,
    sqlite3.SQLITE_PROTOCOL: BUSY,
}
# By SQLSTATE, or else by its class. The rest, such as a row too large for its index, would fail again.
_POSTGRESQL = {
    "53100": FULL,
    "25006": UNWRITABLE,
    "58": UNWRITABLE,
    "55P03": BUSY,
    "40": BUSY,
    "53": BUSY,
    "08": DOWN,
    "57": DOWN,
}


def outage_behind(error: BaseException | None) -> str:
    """A sentence that names the outage, or an empty one if the error is of another kind."""
    # A failed rollback hides the error that called for it, so the earliest in the chain counts.
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return next(filter(None, map(_outage, reversed(chain))), "")


def _outage(error: BaseException) -> str:
    if isinstance(error, OSError):
        return FULL if error.errno in _NO_ROOM else ""
    source = error.__cause__ or error  # Django wraps the driver's error.
    if isinstance(source, sqlite3.Error):
        return _SQLITE.get(getattr(source, "sqlite_errorcode", 0) & 0xFF, "")
    if state := getattr(source, "sqlstate", None):
        return _POSTGRESQL.get(state) or _POSTGRESQL.get(state[:2], "")
    return DOWN if isinstance(error, OperationalError | InterfaceError) else ""


@contextmanager
def tolerated() -> Iterator[None]:
    """For work that comes round again anyway: an outage ends it with one line in the log."""
    try:
        yield
    except Exception as error:
        if not (outage := outage_behind(error)):
            raise
        logger.warning("%s Work goes on when that has passed.", outage)
        connection.close()


def outlast(step: Callable[[], Result]) -> Result:
    """Repeats the step until no outage stops it."""
    while True:
        with tolerated():
            return step()
        time.sleep(RETRY_SECONDS)
