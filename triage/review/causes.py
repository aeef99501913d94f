"""A project's attribution table."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from triage.projects.models import Project
from triage.review.models import Cause, Stage


@cache
def _starting_rows() -> list[dict[str, Any]]:
    table = yaml.safe_load((files("triage.review") / "causes.yaml").read_text(encoding="utf-8"))
    return [{"stage": stage, "key": key, **row} for stage, rows in table.items() for key, row in rows.items()]


def causes_of(project: Project) -> dict[str, Cause]:
    """By key, in the order of the stages. Retired rows are included: old verdicts still name them."""
    rows = list(project.causes.all())
    if not rows:
        starting = [Cause(project=project, **row) for row in _starting_rows()]
        Cause.objects.bulk_create(starting, ignore_conflicts=True)
        rows = list(project.causes.all())
    return {row.key: row for row in sorted(rows, key=lambda row: Stage.values.index(row.stage))}


def wording_of(cause: Cause) -> dict[str, str]:
    return {"title": cause.title, "symptom": cause.symptom, "verify": cause.verify, "fix": cause.fix}
