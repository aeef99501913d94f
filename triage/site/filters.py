"""Template filters that every page can use."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from triage.projects.weeks import week_name

register = template.Library()


@register.filter
def marked(text: str, spans: Iterable[Sequence[int]] | None) -> SafeString:
    """The text, escaped, with each (start, end) span in <mark>."""
    parts, done = [], 0
    for start, end in sorted(map(tuple, spans or ())):
        start = max(start, done)
        if start < min(end, len(text)):
            parts.append(format_html("{}<mark>{}</mark>", text[done:start], text[start:end]))
            done = end
    return mark_safe("".join([*parts, escape(text[done:])]))


@register.filter
def percent(fraction: float | None) -> str:
    """A share that is not nothing never rounds to 0%, nor one that is not all to 100%."""
    if fraction is None:
        return "–"
    if 0 < fraction < 0.001:
        return "<0.1%"
    if 0.999 < fraction < 1:
        return ">99.9%"
    return f"{fraction:.1%}" if 0 < fraction < 0.01 or 0.99 < fraction < 1 else f"{fraction:.0%}"


@register.filter
def span(length: timedelta) -> str:
    """A length of time in its largest unit, such as "41 days"."""
    seconds = int(abs(length.total_seconds()))
    unit, size = next(
        (unit, size)
        for unit, size in [("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)]
        if seconds >= size or size == 1
    )
    count = seconds // size
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


@register.filter
def since(later: datetime | None, earlier: datetime | None) -> str:
    return span(later - earlier) if later and earlier else ""


@register.filter
def words(key: str) -> str:
    """A key such as not_yet_valid, for people."""
    return str(key).replace("_", " ")


@register.filter
def item(mapping: Mapping[Any, Any], key: Any) -> Any:
    return mapping.get(key)


register.filter(week_name)
