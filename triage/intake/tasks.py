from triage.intake.uploads import read_upload
from triage.jobs.queue import handler

handler("import")(read_upload)
