from triage.harvest.harvest import harvest
from triage.jobs.queue import handler

handler("harvest")(harvest)
