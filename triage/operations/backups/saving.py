"""Writes a backup while the server and the workers go on writing."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO

from django.apps import apps
from django.db import connection, transaction
from django.utils import timezone

from evals.errors import Refused
from triage.operations.backups import archive, schema, tables
from triage.operations.backups.archive import Manifest
from triage.projects import audit
from triage.projects.models import Project

MOST_ROWS_AT_ONCE = 500


def write_backup(*, stream: IO[bytes], progress: Callable[[int], object] = lambda _: None) -> Manifest:
    """`progress` is told of each batch of rows."""
    with _snapshot(), archive.Writer(stream) as writer:
        manifest = Manifest(
            release=version("badcase"),
            created=timezone.now(),
            migrations=schema.applied_migrations(),
            tables={},
        )
        for name, model in tables.kept_models(apps).items():
            with writer.table(name) as member:
                count = _copy(model, member, progress)
            columns = list(tables.columns_of(model))
            manifest.tables[name] = archive.Table(columns=columns, rows=count, last_id=tables.last_id(model))
        writer.finish(manifest)
    return manifest


@transaction.atomic
def record_backup(*, manifest: Manifest) -> None:
    for project in Project.objects.filter(created__lte=manifest.created):
        audit.record("backed up", project=project, member=None, detail="With every other project.")


def _copy(model: tables.Model, member: IO[bytes], progress: Callable[[int], object]) -> int:
    count, key, most = 0, None, 1
    while rows := tables.rows_after(model, key, most=most):
        size = member.write(archive.as_lines(rows))
        count, key = count + len(rows), rows[-1][0]
        # A row may be a few bytes or a few megabytes, so each batch is sized by the one before.
        most = max(1, min(2 * most, MOST_ROWS_AT_ONCE, len(rows) * archive.BATCH_BYTES // size))
        progress(len(rows))
    return count


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees one moment, and no writer waits. On SQLite `atomic` would take the write lock."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        yield
    finally:
        connection.rollback()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read. It takes the name once it is whole and on the disk."""
    try:
        final = Path(os.path.realpath(path))
        _refuse_to_destroy(final)
        handle, partial = tempfile.mkstemp(dir=final.parent, prefix=".badcase-", suffix=".partial")
        try:
            with os.fdopen(handle, "wb") as stream:
                yield stream
                stream.flush()
                os.fsync(handle)
            Path(partial).replace(final)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise Refused(
            f"Cannot write {path}: {error.strerror}. No backup was made. "
            "Choose a folder that exists, that you can write to, and that has room."
        ) from error
    _sync(final.parent)


def _refuse_to_destroy(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise Refused(f"{path} is not a file. Name the backup itself, such as badcase.zip.")
    with path.open("rb") as stream:
        if path.stat().st_size and not archive.starts_as_backup(stream):
            raise Refused(f"{path} exists and is not a backup. Choose another name.")


def _sync(folder: Path) -> None:
    """Makes the new name survive a power cut, where the file system lets a folder be synced."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
