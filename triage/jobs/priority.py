"""Lets pages go before bulk work on SQLite, where one writes at a time and those who wait form no queue.

A page holds a shared lock on the data folder. Bulk work looks at it before each of its transactions.
"""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.db import connection
from django.http import HttpRequest, HttpResponseBase

MOST_WAIT_SECONDS = 0.2


class PagesFirstMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        if not settings.EMBEDDED:
            raise MiddlewareNotUsed
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not request.path.startswith("/p/"):
            return self.get_response(request)
        with _locked(fcntl.LOCK_SH):
            return self.get_response(request)


def give_way() -> None:
    """Waits, briefly, until no page is being served."""
    if not settings.EMBEDDED or connection.in_atomic_block:
        return
    deadline = time.monotonic() + MOST_WAIT_SECONDS
    while time.monotonic() < deadline:
        with _locked(fcntl.LOCK_EX | fcntl.LOCK_NB) as is_free:
            if is_free:
                return
        time.sleep(0.002)


@contextmanager
def _locked(operation: int) -> Iterator[bool]:
    with ExitStack() as stack:
        try:
            stack.callback(os.close, folder := os.open(settings.HOME, os.O_RDONLY))
            fcntl.flock(folder, operation)
            is_free = True
        except OSError as error:  # A folder that cannot be locked only loses the courtesy.
            is_free = not isinstance(error, BlockingIOError)
        yield is_free
