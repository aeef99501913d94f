"""The embedded mode's worker: one child of the server, with Celery's worker and beat on an in-memory broker.

Run as a module, this file is that child.
"""

import logging
import os
import subprocess
import sys
import threading
import time

from triage.site.main import load

logger = logging.getLogger(__name__)


def supervise() -> None:
    """Keeps a child running for as long as this process lives."""

    def keep() -> None:
        while True:
            # -P keeps the caller's folder off the path: it may hold an `evals` of its own.
            command = [sys.executable, "-P", "-m", __name__]
            with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
                logger.warning("The worker ended with status %s. Starting another.", child.wait())
            time.sleep(1)

    threading.Thread(target=keep, name="supervisor", daemon=True).start()


def _end_with_server() -> None:
    # The pipe closes when the server ends, even by SIGKILL. Leases make an abrupt end safe.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_server, daemon=True).start()
    load("triage.site.workers").run_embedded()
