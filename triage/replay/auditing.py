"""Sets and runs in the audit trail. They go by number, since a set's name may be a file's, or a user's."""

from triage.projects import audit
from triage.projects.models import Member
from triage.replay.models import Run, Set, Version


def record_set(kind: str, source: Set | Version, *, member: Member | None) -> None:
    stored, version = (source, "") if isinstance(source, Set) else (source.set, f", version {source.number}")
    audit.record(kind, project=stored.project, member=member, detail=f"set {stored.pk}{version}")


def record_run_export(run: Run, *, member: Member | None) -> None:
    audit.record("exported a run", project=run.project, member=member, detail=f"run {run.pk}")
