"""Python loads this into each process of the instance under test. It adds gates and three kinds of job.

A gate is a file in the folder GATES. While it exists, work that reaches it stands still.
"""

import os
import signal
import sys
import time
from pathlib import Path

GATES = Path(os.environ["GATES"])


def gate(name):
    if (GATES / name).exists():
        (GATES / f"{name}.{os.getpid()}").touch()
        while (GATES / name).exists():
            time.sleep(0.02)


def meddle(**_):
    from triage.harvest import harvest
    from triage.jobs.queue import HANDLERS

    if "killer" in HANDLERS or "harvest" not in HANDLERS:
        return
    examine, save, handler = harvest.examine, harvest._save, HANDLERS["harvest"]

    def examine_a_page(project, page):
        if project.cases.exists():
            gate("between-pages")
        return examine(project, page)

    def save_a_page(project, *found):
        is_later = project.cases.exists()
        save(project, *found)
        if is_later:
            gate("before-commit")

    def harvest_and_tell(job):
        try:
            handler(job)
        finally:
            (GATES / "harvest-ended").touch()

    harvest.PAGE, harvest.examine, harvest._save = 20, examine_a_page, save_a_page
    HANDLERS.update(
        harvest=harvest_and_tell,
        innocent=lambda job: gate("innocent"),
        raiser=lambda job: 1 / 0,
        killer=lambda job: os.kill(os.getpid(), signal.SIGKILL),
    )


if any(argument.startswith("triage.") for argument in sys.orig_argv):
    from django.db.backends.signals import connection_created

    connection_created.connect(meddle)
