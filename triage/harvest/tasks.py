from triage.harvest.harvest import harvest
from triage.harvest.rulings import ask_ruling
from triage.jobs.queue import handler

handler("harvest")(harvest)
handler("ruling")(ask_ruling)
