"""The jobs that 0.1.0 could owe still run. Its fixture holds few, so a row of each other shape is added."""

import json
from datetime import date
from pathlib import Path

from tests.support.backups import repacked, restore, with_manifest
from triage.harvest.cases import Alert
from triage.harvest.harvest import HarvestAgain
from triage.harvest.sampling import DrawSamples
from triage.importers.traces.expiry import ExpireTraces
from triage.importers.uploads import ExpireUpload, ReadUpload
from triage.intake.changes import Harvest
from triage.intake.holds import HarvestSome
from triage.intake.storing import EraseLatecomers, ReviseTraces
from triage.jobs import leases
from triage.jobs.models import Job
from triage.jobs.queue import retry
from triage.notifications.announcing import SendDigest
from triage.notifications.delivery import Deliver
from triage.privacy.erasure import Erase
from triage.privacy.retention import ExpireTraffic
from triage.privacy.undoing import Undo
from triage.replay.runs import DropScopes, ReplayPart
from triage.replay.targets import DropAbandoned, lane_of
from triage.replay.trials import RunTrial
from triage.replay.whatif.experiments import RunProbe, RunSweep
from triage.reports.deferred import MakeReport
from triage.review.review_states import Regather
from triage.review.suggestions import SuggestAgain

AT, WEEK = "triage.operations.demo.target:target", date(2026, 5, 18)
LANE, REACH = lane_of(AT), {"address": AT, "folder": "", "token_variable": ""}
# The kind, payload, key and lane that 0.1.0 wrote, and the work that they stand for.
OWED = [
    ("harvest", {}, "harvest", "cases", Harvest()),
    ("harvest", {"restart": True}, "restart", "cases", HarvestAgain()),
    ("harvest", {"conversations": [1]}, "", "cases", HarvestSome([1])),
    ("harvest", {"week": str(WEEK)}, f"sample:{WEEK}", "cases", DrawSamples(WEEK)),
    ("suggest", {}, "suggest", "cases", Harvest()),
    ("suggest", {"again": True}, "suggest again", "cases", SuggestAgain()),
    ("suggest", {"case": 2}, "", "cases", HarvestSome([], cases=[2])),
    ("regather", {"seat": 3}, "regather:3", "", Regather(3)),
    ("import", {"import": 5}, "", "", ReadUpload(5)),
    ("expire upload", {"import": 5}, "", "", ExpireUpload(5)),
    ("expire traces", {}, "expire traces", "", ExpireTraces()),
    ("revise traces", {"traces": ["t"]}, "", "cases", ReviseTraces(["t"])),
    ("replay", {"run": 1, "share": 0}, "run-1-0", LANE, ReplayPart(AT, 1, 0)),
    ("replay", {"run": 1, "share": 0}, "run-1-0", "", ReplayPart("", 1, 0)),
    ("trial", {"test": 1, "target": 1, "shrinking": False}, "1-False", LANE, RunTrial(AT, 1, 1, False)),
    ("sweep", {"id": 1}, "sweep-1", LANE, RunSweep(AT, 1)),
    ("probe", {"id": 1}, "probe-1", LANE, RunProbe(AT, 1)),
    ("drop-scopes", {"address": AT}, LANE, LANE, DropScopes(AT)),
    ("drop-abandoned", {"reach": REACH, "scopes": ["s"]}, "s", LANE, DropAbandoned(AT, "", "", ["s"])),
    ("report", {"key": "audit:"}, "audit:", "reports", MakeReport("audit:")),
    ("digest", {"week": str(WEEK), "is_written": True}, "", "webhook", SendDigest(WEEK, is_written=True)),
    ("alert", {}, "alert", "webhook", Alert()),
    (
        "webhook",
        {"title": "a", "text": "b", "is_reported": True},
        "",
        "webhook",
        Deliver("a", "b", False, True),
    ),
    ("undo", {"import": 5}, "", "cases", Undo(5)),
    ("erase", {"erasure": 1, "rewritten": True}, "erase-1", "cases", Erase(1, rewritten=True)),
    ("erase", {"conversations": [1]}, "", "cases", EraseLatecomers([1])),
    ("expire traffic", {}, "expire traffic", "cases", ExpireTraffic()),
    ("ruling", {"message": 8}, "ruling:8", "model", None),
    ("opinion", {"case": 2}, "opinion:2", "model", None),
]


def backup_that_owes():
    time = "2026-05-04T09:00:00+00:00"
    lines = "".join(
        json.dumps([pk, 1, kind, json.dumps(payload), key, lane, "failed", time, 0, 0, 0, False, "", time])
        + "\n"
        for pk, (kind, payload, key, lane, _) in enumerate(OWED, 1)
    )
    backup = (Path(__file__).parent / "0.1.0/backup.zip").read_bytes()
    backup = repacked(backup, "tables/jobs_job.jsonl", lambda _: lines)
    table = {"rows": len(OWED), "last_id": len(OWED)}
    return with_manifest(backup, lambda manifest: manifest["tables"]["jobs_job"].update(table))


def test_each_is_the_row_that_would_be_written_today_and_runs(transactional_db):
    restore(backup_that_owes())
    for pk, (*_, work) in enumerate(OWED, 1):
        if work is None:
            assert not Job.objects.filter(pk=pk, kind__in=["ruling", "opinion"]).exists()
            continue
        job = Job.objects.get(pk=pk)
        assert job.kind == work.kind
        assert job.payload.items() <= work.payload.items()
        assert (job.lane, work.jobs(job.project).contains(job)) == (work.lane, True)
        retry(job=job)
        assert leases.run(pk)
        assert not Job.objects.filter(pk=pk).values_list("error")
