"""Dates and times of day, read into the same terms however they are written.

A date is its day, month and year in that order, so that "June 18" and "June 2026" are both found in it.
"""

import re

from evals.text import numbers
from evals.text.lexicon import MONTHS, WEEKDAYS
from evals.text.term import Kind, Term

_MONTH_NUMBERS = {name: n for n, month in enumerate(MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}
FIRST_WORDS = frozenset(_MONTH_NUMBERS)

_MONTH = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![a-z])"
_DAY = rf"(?P<day>\d{{1,2}}(?:st|nd|rd|th)?(?![\da-z]|:\d)|{numbers.BELOW_HUNDRED})"
_YEAR = r"(?:\.?,? (?P<year>[12]\d{3})(?!\d))"
_COUNT = r"(?:\d{1,2}|[一二两三四五六七八九十]{1,3})"
_DATES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?P<year>[12]\d{3})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>[12]\d{3})(?!\d)",
        r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>[12]\d{3})(?!\d)",
        rf"{_DAY} (?:of )?{_MONTH}{_YEAR}?",
        rf"{_MONTH}\.? (?:the )?{_DAY}{_YEAR}?",
        rf"{_MONTH}{_YEAR}",
        r"(?:(?P<year>\d{4}|[〇零一二三四五六七八九]{4}) ?年 ?)?"
        rf"(?P<month>{_COUNT}) ?月份?(?: ?(?P<day>{_COUNT}) ?[日号]?)?",
    )
]
_TIMES = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(?P<hour>\d\d?|{numbers.BELOW_HUNDRED})(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m(?![a-z])",
        r"(?P<half>)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?!\d)",
        rf"(?P<half>[上下]午|[早晚]上|)(?P<hour>{_COUNT})点(?:(?P<minute>半|{_COUNT}(?=分))分?)?",
    )
]
CHINESE_WEEKDAY = "(?:星期|礼拜|周)[一二三四五六日天](?![次个点])"


def chinese_weekday(text: str) -> str:
    return WEEKDAYS[min("一二三四五六日天".index(text[-1]), 6)]


def read_at(text: str, start: int) -> list[Term]:
    """The terms of the date or time that begins at `start`, if one does."""
    for patterns, read in ((_DATES, _date), (_TIMES, _time)):
        for pattern in patterns:
            if (found := pattern.match(text, start)) and (keys := read(found.groupdict(""))):
                return [Term(key, Kind.DATE, start, found.end()) for key in keys]
    return []


def _date(parts: dict[str, str]) -> list[str]:
    month = _MONTH_NUMBERS.get(parts["month"].lower()) or _number(parts["month"])
    day = [_number(parts["day"])] if parts.get("day") else []
    if not 1 <= month <= 12 or not all(1 <= n <= 31 for n in day):
        return []
    year = [numbers.spell(parts["year"])] if parts["year"] else []
    return [*map(str, day), MONTHS[month - 1], *year]


def _time(parts: dict[str, str]) -> list[str]:
    hour = _number(parts["hour"])
    minute = 30 if parts["minute"] == "半" else _number(parts["minute"] or "0")
    if hour > 24:
        return []
    clock = f"{hour % 12 or 12}:{minute:02}".removesuffix(":00")
    if hour > 12 or parts["half"].lower() in ("p", "下午", "晚上"):
        return [clock, "pm"]
    return [clock, "am"] if parts["half"] else [clock]


def _number(text: str) -> int:
    return int(numbers.spell(text.lower()))
