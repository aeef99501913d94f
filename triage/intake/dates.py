"""Dates as people and spreadsheets spell them. Day and month are never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from enum import StrEnum

from dateutil import parser


class Order(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class AmbiguousDate(ValueError):
    pass


_EPOCH = re.compile(r"-?\d{9,}([.,]\d*)?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:./-])")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[./年-] ?(\d\d?) ?[./月-] ?(\d\d?)[日.]?")
_CHINESE_HALF = re.compile(r"(上午|下午) ?([\d:]+)")
_NAMED_ZONE = re.compile(r"(?:UTC|GMT)(?=[+-]\d)| \(.*\)$")
_HOURS = {
    "UTC": 0,
    "GMT": 0,
    "Z": 0,
    "CET": 1,
    "CEST": 2,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "PST": -8,
    "PDT": -7,
}
_LONGEST = 80


def moment(value: object, *, order: Order | None = None, zone: tzinfo = UTC) -> datetime:
    """In UTC. `zone` is that of a time that names none. Raises ValueError, OverflowError or OSError."""
    if isinstance(value, str) and _EPOCH.fullmatch(value.strip()):
        value = float(value.replace(",", "."))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    if not isinstance(value, datetime | str):
        raise ValueError("not a date")
    found = value if isinstance(value, datetime) else _spelled(" ".join(value.split()), order)
    return (found if found.tzinfo else found.replace(tzinfo=zone)).astimezone(UTC)


def needs_order(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_YEAR_LAST.search(text))


def order_shown_by(text: str) -> Order | None:
    """13/04/2026 can only be day first."""
    if found := _YEAR_LAST.search(text[:_LONGEST]):
        first, second = int(found[1]), int(found[3])
        if min(first, second) <= 12 < max(first, second) <= 31:
            return Order.DAY_FIRST if first > 12 else Order.MONTH_FIRST
    return None


def _spelled(text: str, order: Order | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper())
    if len(text) > _LONGEST:
        raise ValueError("not a date")
    if found := _YEAR_FIRST.match(text):
        text = f"{date(*map(int, found.groups()))} {text[found.end() :].lstrip('T')}"
    elif found := _YEAR_LAST.search(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if order is None and first != second and max(first, second) <= 12:
            raise AmbiguousDate
        order = order or order_shown_by(text)
        day, month = (second, first) if order is Order.MONTH_FIRST else (first, second)
        text = f"{date(year + 2000 * (year < 100), month, day)} {text[: found.start()]} {text[found.end() :]}"
    elif not re.search("[A-Za-z]{3}", text):
        raise ValueError("not a date")
    text = _CHINESE_HALF.sub(lambda half: f"{half[2]} {'AM' if half[1] == '上午' else 'PM'}", text)
    # dateutil reads GMT+2 as POSIX does, two hours behind, and fills in whatever part of a date is missing.
    text = _NAMED_ZONE.sub("", text)
    try:
        one, other = (
            parser.parse(text, default=datetime(n, n % 3, n % 3), tzinfos=_offset)  # noqa: DTZ001
            for n in (2002, 2003)
        )
    except (ArithmeticError, TypeError):
        raise ValueError("not a date") from None
    if one != other:
        raise ValueError("not a whole date")
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or not name:
        return seconds
    if name not in _HOURS:
        raise ValueError("not a known time zone")
    return _HOURS[name] * 3600
