"""Whether any other process is using team mode's database, which a restore has to know."""

import threading
import time

from django.db import connection, transaction

from evals.errors import Refused
from triage.jobs.outages import tolerated

PARTING_SECONDS = 2
"""A process that has just been stopped, or a health check, may take a moment to hang up."""
_CALL_SECONDS = 1.0
_OTHERS = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
    "AND usename = session_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
)


def refuse() -> None:
    if others := _count_active() if _is_pooled() else _count_connected():
        raise Refused(
            f"The database is in use, by {others} other connection(s). "
            "Stop the server, the workers and beat, then restore."
        )


def stay_visible() -> None:
    """For a server or a worker. A pooler hides its idle clients, so behind one it keeps calling."""

    def call() -> None:
        while True:
            with tolerated():
                _ask("SELECT 1")
            time.sleep(_CALL_SECONDS)

    if _is_pooled():
        threading.Thread(target=call, name="visible", daemon=True).start()


def _is_pooled() -> bool:
    """A pooler greets its client with a made-up process id."""
    return _ask("SELECT pg_backend_pid()") != int(connection.connection.info.backend_pid)


def _count_connected() -> int:
    deadline = time.monotonic() + PARTING_SECONDS
    while (others := _ask(_OTHERS)) and time.monotonic() < deadline:
        time.sleep(0.1)
    return others


@transaction.atomic
def _count_active() -> int:
    """A pooler keeps connections that nobody uses, so only those count that are used while we watch."""
    _ask("SELECT 1")  # Starts the transaction, which fixes now() and keeps others out of our own session.
    time.sleep(3 * _CALL_SECONDS)
    return _ask(f"{_OTHERS} AND (state <> 'idle' OR state_change > now())")


def _ask(query: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return int(cursor.fetchone()[0])
