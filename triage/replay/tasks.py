from triage.jobs.queue import handler
from triage.replay.runs import JOB_KIND
from triage.replay.shares import replay_share

handler(JOB_KIND)(replay_share)
