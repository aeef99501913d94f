"""Restores a backup in one transaction: its own schema, its rows, then the migrations since.

What the replaced database had erased or withdrawn is carried over in the same transaction.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from django.apps.registry import Apps
from django.core.exceptions import ValidationError
from django.db import DatabaseError, DataError, connection, transaction

from evals.errors import Conflict, Refused
from triage.operations.backups import schema, tables
from triage.operations.backups.access import read_access, withdraw_again
from triage.operations.backups.archive import Backup, Row
from triage.operations.backups.revival import erase_again, read_erasures
from triage.projects import audit
from triage.projects.models import Project


def restore_backup(
    *, backup: Backup, replace: bool = False, progress: Callable[[int], object] = lambda _: None
) -> int:
    """The caller keeps other processes away. Returns how many values PostgreSQL could not take unchanged."""
    manifest = backup.manifest
    if not schema.knows(manifest.migrations):
        raise Refused(
            f"{backup.name} was written by a newer release of badcase ({manifest.release}). "
            "Upgrade badcase to restore it."
        )
    try:
        # SQLite changes a schema only with foreign keys off, and cannot turn them off in a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic():
            if not replace and schema.holds_data():
                raise Conflict(
                    "This database already holds data, which a restore would delete. "
                    "Back it up if you may want it, then run the command again with --replace."
                )
            erasures, access = read_erasures(), read_access()
            mended = _load(backup, schema.rebuild_as(manifest.migrations), progress)
            schema.migrate_forward()
            withdraw_again(access, backed_up=manifest.created)
            erase_again(erasures, backed_up=manifest.created)
            detail = f"From a backup of {manifest.created:%Y-%m-%d %H:%M} UTC."
            for project in Project.objects.all():
                audit.record("restored", project=project, member=None, detail=detail)
    except DatabaseError as error:
        raise _explained(error) from error
    _tidy()
    return mended


def _load(backup: Backup, apps: Apps, progress: Callable[[int], object]) -> int:
    models, listed = tables.kept_models(apps), backup.manifest.tables
    if not listed or models.keys() != listed.keys():
        raise backup.damaged("its tables are not those of its release")

    def batches(name: str) -> Iterator[list[Row]]:
        for rows in backup.batches(name):
            yield rows
            progress(len(rows))

    mended = 0
    for name, model in models.items():
        table = listed[name]
        if sorted(table.columns) != sorted(tables.columns_of(model)):
            raise backup.damaged(f"the columns of {name} are not those of its release")
        with connection.cursor() as cursor:  # A migration may have put rows of its own there.
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(name)}")
        try:
            mended += tables.insert(model, table.columns, batches(name))
        except (ValidationError, TypeError, ValueError, OverflowError) as error:
            raise backup.damaged(f"a value in {name} is of the wrong kind") from error
        except DataError as error:
            raise DataError(f"in {name}, {error}") from error
        if model._meta.auto_field:
            tables.count_on_from(model, table.last_id or 0)
    connection.check_constraints()
    return mended


def _explained(error: DatabaseError) -> Refused:
    reason = str(error).partition("\n")[0].rstrip(".")  # PostgreSQL goes on to quote the row.
    if getattr(error.__cause__, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return Refused(
            f"{connection.settings_dict['NAME']} is damaged ({reason}). "
            "Move it away, with any -wal and -shm files beside it, and restore again."
        )
    return Refused(f"The database refused the restore: {reason}. Nothing was changed.")


def _tidy() -> None:
    """SQLite's log is now as large as the data, and PostgreSQL would plan as if the tables were empty."""
    with suppress(DatabaseError), connection.cursor() as cursor:  # The restore stands either way.
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if connection.vendor == "sqlite" else "ANALYZE")
