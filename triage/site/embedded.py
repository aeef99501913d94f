"""The embedded mode's worker: one child of the server, with Celery's worker and beat on an in-memory broker.

Run as a module, this file is that child.
"""

import logging
import threading
import time

from triage.jobs.apart import end_with_parent, run_child
from triage.jobs.startup import load

logger = logging.getLogger(__name__)


def supervise() -> None:
    """Keeps a child running for as long as this process lives."""

    def keep() -> None:
        while True:
            try:
                logger.warning("The worker ended with status %s. Starting another.", run_child(__name__))
            except OSError as error:
                logger.warning("Could not start the worker: %s. Trying again.", error.strerror)
            time.sleep(1)

    threading.Thread(target=keep, name="supervisor", daemon=True).start()


if __name__ == "__main__":
    end_with_parent()
    load("triage.site.workers").run_embedded()
