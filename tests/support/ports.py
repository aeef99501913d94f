"""Ports for servers that a test starts later, stops and starts again, or expects to find closed."""

import socket
from contextlib import suppress
from itertools import cycle

# The system gives ports from 32768 up to outgoing connections and to servers that ask for any, so one
# of those that is free now may be taken a moment later.
FIRST, END, BLOCK = 20_000, 32_000, 400


def _ports():
    """Each process has a block of its own. It holds the first number's UDP port, as a lock."""
    for first in range(FIRST, END, BLOCK):
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as lock:
            lock.bind(("127.0.0.1", first))
            yield from cycle(range(first, first + BLOCK))


_PORTS = _ports()


def free_port():
    for _, port in zip(range(BLOCK), _PORTS, strict=False):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError(f"Found no free port from {FIRST} to {END}.")
