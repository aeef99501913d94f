from triage.importers.traces.expiry import expire
from triage.importers.traces.staging import revise_later
from triage.importers.uploads import expire_upload, read_upload
from triage.jobs.queue import handler

handler("import")(read_upload)
handler("expire upload")(expire_upload)
handler("expire traces")(expire)
handler("revise traces")(revise_later)
