"""A project's attribution table."""

from evals.diagnosis.table import TABLE, CauseRow
from triage.projects.models import Project
from triage.review.models import Cause, Stage


def causes_of(project: Project) -> dict[str, Cause]:
    """By key, in the order of the stages. Retired rows are included: old verdicts still name them."""
    rows = list(project.causes.all())
    if missing := TABLE.keys() - {row.key for row in rows}:  # A new project, or a new built-in cause.
        new = [
            Cause(project=project, key=key, stage=row.stage, **wording_of(row))
            for key, row in TABLE.items()
            if key in missing
        ]
        Cause.objects.bulk_create(new, ignore_conflicts=True)
        rows = list(project.causes.all())
    return {row.key: row for row in sorted(rows, key=lambda row: Stage.values.index(row.stage))}


def wording_of(cause: Cause | CauseRow) -> dict[str, str]:
    return {"title": cause.title, "symptom": cause.symptom, "verify": cause.verify, "fix": cause.fix}
