"""A quick look at team mode's Redis: whether it answers, and what waits in its queue."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from celery import current_app
from django.conf import settings
from django.utils import timezone
from kombu.exceptions import OperationalError

PATIENCE_SECONDS = 1.0
_NEWEST = 100

# No socket timeout covers the look-up of a host's name, so the caller waits for a thread instead.
_lookers = ThreadPoolExecutor(max_workers=4, thread_name_prefix="broker")


@dataclass(frozen=True)
class Backlog:
    is_empty: bool
    has_fresh_sweep: bool
    """Beat sent one within the last few seconds, and no worker has taken it."""


def backlog() -> Backlog | None:
    """None if Redis does not answer in time."""
    look = _lookers.submit(_newest_messages)
    try:
        messages = look.result(timeout=PATIENCE_SECONDS)
    except (TimeoutError, OperationalError):
        look.cancel()
        return None
    return Backlog(is_empty=not messages, has_fresh_sweep=any(map(_is_fresh_sweep, messages)))


def _newest_messages() -> list[bytes]:
    timeouts = dict.fromkeys(["socket_connect_timeout", "socket_timeout"], PATIENCE_SECONDS)
    link: Any = current_app.connection_for_read(settings.REDIS_URL, transport_options=timeouts)
    with link:
        try:
            client = link.ensure_connection(max_retries=0).default_channel.client
            return list(client.lrange(current_app.conf.task_default_queue, 0, _NEWEST - 1))
        except link.connection_errors + link.channel_errors as error:
            raise OperationalError from error


def _is_fresh_sweep(message: bytes) -> bool:
    try:
        headers = json.loads(message)["headers"]
        expires = datetime.fromisoformat(headers["expires"])
        return bool(headers["task"] == "badcase.sweep") and expires > timezone.now()
    except (ValueError, TypeError, KeyError):  # A hint has no expiry.
        return False
