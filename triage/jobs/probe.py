"""Finds out whether the database takes new data, by giving it some. Reads go on working when it does not."""

import secrets
import tempfile
import time

from django.conf import settings
from django.db import DatabaseError, connection

from triage.jobs.outages import FULL, UNWRITABLE, outage_behind

ROOM_BYTES = 1 << 20
TRUSTED_SECONDS = 5.0
"""How long a success stands. Anyone may ask /healthz, as often as they like."""

_POSTGRESQL_ROW_BYTES = 92
_SQLITE_PATIENCE_MS = 200

_passed = float("-inf")


def obstacle() -> str:
    """FULL or UNWRITABLE if that is what a write meets, and else nothing."""
    global _passed
    if time.monotonic() - _passed < TRUSTED_SECONDS:
        return ""
    connection.ensure_connection()
    try:
        with connection.wrap_database_errors:
            _write_to_postgresql() if connection.vendor == "postgresql" else _write_to_sqlite()
    except OSError as error:
        return outage_behind(error) or UNWRITABLE
    except DatabaseError as error:
        # A busy database, or an account that may not make tables, says nothing about storing events.
        if (outage := outage_behind(error)) in (FULL, UNWRITABLE):
            return outage
    _passed = time.monotonic()
    return ""


def _write_to_postgresql() -> None:
    """A row in one of our tables would fit in the pages that it has. A new table needs room on the disk."""
    rows = ROOM_BYTES // _POSTGRESQL_ROW_BYTES
    with connection.connection.transaction(force_rollback=True):
        connection.connection.execute(
            f"CREATE UNLOGGED TABLE jobs_probe_{secrets.token_hex(8)} "
            f"AS SELECT ''::name FROM generate_series(1, {rows})"
        )


def _write_to_sqlite() -> None:
    with tempfile.TemporaryFile(dir=settings.HOME) as file:  # Free space does not show a quota.
        file.write(secrets.token_bytes(ROOM_BYTES))
    run = connection.connection.execute
    [usual] = run("PRAGMA busy_timeout").fetchone()
    run(f"PRAGMA busy_timeout = {_SQLITE_PATIENCE_MS}")
    try:
        run("PRAGMA user_version = 0")  # Commits a page, and changes nothing.
    finally:
        run(f"PRAGMA busy_timeout = {usual}")
