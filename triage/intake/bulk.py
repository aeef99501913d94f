"""Works on rows by the thousand. Models and `bulk_create` would take a third of an import's time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

from django.db import connection, models

_EPOCH_IN_UTC = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH = _EPOCH_IN_UTC.replace(tzinfo=None)

T = TypeVar("T")
Columns = Mapping[str, Any]
"""A row's values by attribute, such as `origin_id`. An unsaved instance's `vars` will do."""


def pages(values: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """For a query, which takes only so many parameters."""
    rest = iter(values)
    while page := list(islice(rest, size)):
        yield page


def delete(model: type[models.Model], pks: Iterable[int]) -> None:
    for page in pages(pks):
        model._base_manager.filter(pk__in=page).delete()


def insert(model: type[models.Model], rows: Iterable[Columns]) -> None:
    """In the caller's transaction. A value that is left out is the field's default."""
    if not (rows := list(rows)):
        return
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    values = _values(rows, fields)
    quote = connection.ops.quote_name
    table = f"{quote(model._meta.db_table)} ({', '.join(quote(str(field.column)) for field in fields)})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(fields))})", [*values])


def _values(rows: Iterable[Columns], fields: "list[models.Field[Any, Any]]") -> Iterator[list[Any]]:
    defaults = {field.attname: field.get_default() for field in fields}
    adapters = [(index, adapt) for index, field in enumerate(fields) if (adapt := _adapter(field))]
    in_order = itemgetter(*defaults)
    for row in rows:
        values = list(in_order({**defaults, **row}))
        for index, adapt in adapters:
            if values[index] is not None:
                values[index] = adapt(values[index])
        yield values


def _adapter(field: "models.Field[Any, Any]") -> Callable[[Any], Any] | None:
    match field:
        case models.DateTimeField():
            return _in_utc if connection.vendor == "sqlite" else None
        case models.DateField():
            return connection.ops.adapt_datefield_value
        case models.JSONField():
            return partial(connection.ops.adapt_json_value, encoder=None)
    return None


def _in_utc(moment: datetime) -> str:
    """As Django stores a time in SQLite. A time with no zone is written much faster."""
    return (_EPOCH + (moment - _EPOCH_IN_UTC)).isoformat(" ")
