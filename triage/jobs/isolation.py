"""Keeps one item that cannot be handled from holding up the rest of its batch."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

from triage.jobs.outages import outage_behind

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")


def isolate(
    work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]
) -> tuple[list[Result], list[Item]]:
    """The results, and the items that raise. Give each of those a job of its own, which an admin will see."""
    try:
        return work(items), []
    except Exception as error:
        if outage_behind(error):
            raise  # No item is to blame.
        if len(items) <= 1:
            logger.exception("An item was set apart from its batch.")
            return [], list(items)
    middle = len(items) // 2
    first, second = isolate(work, items[:middle]), isolate(work, items[middle:])
    return first[0] + second[0], first[1] + second[1]
