from triage.jobs.queue import handler
from triage.operations.undoing import undo

handler("undo")(undo)
