import sqlite3
from typing import Self


class Occurrences:
    """Counts hashes in an unnamed SQLite database, which spills to disk, so memory stays flat."""

    def __init__(self) -> None:
        self._counts = sqlite3.connect("")
        self._counts.execute("CREATE TABLE seen (hash INTEGER PRIMARY KEY, times INTEGER)")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._counts.close()

    def count(self, key: int) -> int:
        """How often the key has come, this time included."""
        upsert = "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times"
        return int(self._counts.execute(upsert, [key]).fetchone()[0])
