from triage.jobs.queue import handler
from triage.replay.models import Probe, Sweep
from triage.replay.parts import replay_part
from triage.replay.runs import DROP_KIND, JOB_KIND
from triage.replay.scopes import drop_abandoned, drop_left_behind
from triage.replay.targets import ABANDONED_KIND
from triage.replay.trials import TRIAL_KIND, run_trial
from triage.replay.whatif.probes import run_probe
from triage.replay.whatif.sweeps import run_sweep

handler(JOB_KIND)(replay_part)
handler(Sweep.job_kind)(run_sweep)
handler(Probe.job_kind)(run_probe)
handler(DROP_KIND)(drop_left_behind)
handler(ABANDONED_KIND)(drop_abandoned)
handler(TRIAL_KIND)(run_trial)
