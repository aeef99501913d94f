"""Backups made, read and restored in the test's own process."""

import io
import json
import zipfile

from triage.operations.backups.archive import Backup
from triage.operations.backups.restoring import restore_backup
from triage.operations.backups.saving import write_backup


def back_up(**options):
    write_backup(stream=(stream := io.BytesIO()), **options)
    return stream.getvalue()


def restore(backup, **options):
    return restore_backup(backup=Backup(io.BytesIO(backup), name="the.zip"), **options)


def rows_in(backup):
    """By table, as docs/backups.md says to read them. JSON is parsed, since PostgreSQL respells it."""

    def plain(value):
        try:
            return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value
        except ValueError:
            return value

    with zipfile.ZipFile(io.BytesIO(backup)) as archive:
        return {
            name: [
                dict(zip(table["columns"], map(plain, json.loads(line)), strict=True))
                for line in archive.read(f"tables/{name}.jsonl").splitlines()
            ]
            for name, table in json.loads(archive.read("manifest.json"))["tables"].items()
        }


def repacked(backup, member, change):
    """The same backup with `change` applied to one member's bytes, and checksums that agree."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(backup)) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return stream.getvalue()


def with_manifest(backup, change):
    def changed(text):
        change(manifest := json.loads(text))
        return json.dumps(manifest)

    return repacked(backup, "manifest.json", changed)
