"""SQLite keeps deleted text in half-used pages and in its log, until both are written anew."""

import shutil

from django.conf import settings
from django.db import OperationalError, connection

from evals.errors import Refused
from triage.jobs.outages import FULL, UNWRITABLE, outage_behind

_PATIENCE_MS = 200


def rewrite_file() -> None:
    """Too little room is refused. As an outage it would be tried without end, and fill the disk each time."""
    needed = 2 * _pragma("page_count") * _pragma("page_size")
    if shutil.disk_usage(settings.HOME).free < needed or not _vacuum():
        raise Refused(
            f"Their rows are deleted, but rewriting the database file needs {needed // 10**6 + 1:,} MB free, "
            "in the data folder and in the temporary one."
        )


def empty_log() -> bool:
    """False while a long read still uses it. Writers wait as long as this does, so it soon gives up."""
    usual = _pragma("busy_timeout")
    _pragma(f"busy_timeout = {_PATIENCE_MS}")
    try:
        return not _pragma("wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(f"busy_timeout = {usual}")


def _vacuum() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
    except OperationalError as error:
        if outage_behind(error) not in (FULL, UNWRITABLE):
            raise
        empty_log()  # Gives back the room that the attempt took.
        return False
    return True


def _pragma(statement: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA {statement}")
        return int(cursor.fetchone()[0])
