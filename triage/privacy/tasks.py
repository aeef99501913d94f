from triage.jobs.queue import handler
from triage.privacy import erasure, retention, undoing

handler(undoing.JOB_KIND)(undoing.undo)
handler(erasure.JOB_KIND)(erasure.erase)
handler(retention.JOB_KIND)(retention.expire)
