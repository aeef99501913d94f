from triage.intake.traces.expiry import expire
from triage.intake.traces.staging import revise_later
from triage.intake.uploads import expire_upload, read_upload
from triage.jobs.queue import handler

handler("import")(read_upload)
handler("expire upload")(expire_upload)
handler("expire traces")(expire)
handler("revise traces")(revise_later)
