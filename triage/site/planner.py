"""Tells SQLite's query planner what badcase's data is like.

With no statistics it takes any indexed column to be selective, and reads a whole project to find fifty ids.
These statistics hold at any size. Those of `PRAGMA optimize` describe only today's rows, which one import can
multiply, and cannot be renewed meanwhile: it aborts a query that is being streamed, and the server's other
connections keep what they had read.
"""

from collections import defaultdict

from django.db import connection, transaction

ROWS = 1_000_000
ROWS_OF_A_PARTIAL_INDEX = 10_000
DISTINCT_VALUES = {
    **dict.fromkeys(["project_id", "tenant", "urgent"], 1),
    **dict.fromkeys(["status", "state", "rules"], 2),
    **dict.fromkeys(["source", "cause", "origin_id", "member_id", "assignee_id"], 5),
    "week": 50,
}
OTHERWISE = 100_000

_INDEXES = """
    SELECT tables.name, indexes.name, indexes.partial, indexes."unique", columns.name
    FROM sqlite_master tables, pragma_index_list(tables.name) indexes, pragma_index_info(indexes.name) columns
    WHERE tables.type = 'table' ORDER BY columns.seqno
"""


def inform() -> None:
    """Writes only if the indexes have changed."""
    with connection.cursor() as cursor:
        columns = defaultdict(list)
        for *index, column in cursor.execute(_INDEXES).fetchall():
            columns[tuple(index)].append(column)
        wanted = {
            (table, name, _statistics(names, is_partial=is_partial, is_unique=is_unique))
            for (table, name, is_partial, is_unique), names in columns.items()
        }
        has_any = "sqlite_stat1" in connection.introspection.table_names(cursor)
        if has_any and set(cursor.execute("SELECT * FROM sqlite_stat1").fetchall()) == wanted:
            return
        with transaction.atomic():
            cursor.execute("ANALYZE sqlite_master")  # Makes the table.
            cursor.execute("DELETE FROM sqlite_stat1")
            cursor.executemany("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", sorted(wanted))
            cursor.execute("ANALYZE sqlite_master")  # Loads it.


def _statistics(columns: list[str], *, is_partial: bool, is_unique: bool) -> str:
    """How many rows there are, and then how many share each longer start of the key."""
    counts = [ROWS_OF_A_PARTIAL_INDEX if is_partial else ROWS]
    for column in columns:
        counts.append(max(2, counts[-1] // DISTINCT_VALUES.get(column, OTHERWISE)))
    return " ".join(map(str, [*counts[:-1], 1] if is_unique else counts))
