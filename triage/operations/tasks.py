from triage.jobs.queue import handler
from triage.operations import erasure, retention
from triage.operations.undoing import undo

handler("undo")(undo)
handler(erasure.JOB_KIND)(erasure.erase)
handler(retention.JOB_KIND)(retention.expire)
