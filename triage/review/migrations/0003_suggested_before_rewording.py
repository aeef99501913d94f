"""A verdict on a reworded case named the suggestion that followed from its reviewer's own wording."""

from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery


def correct(apps: Any, _: Any) -> None:
    machines = apps.get_model("review", "Suggestion").objects.filter(case=OuterRef("case"))
    apps.get_model("review", "Verdict").objects.filter(
        evidence__has_key="choice", case__suggestion__isnull=False
    ).update(
        suggested_stage=Subquery(machines.values("stage")), suggested_cause=Subquery(machines.values("cause"))
    )


class Migration(migrations.Migration):
    dependencies = [("review", "0002_what_reviewers_saw")]
    operations = [migrations.RunPython(correct, migrations.RunPython.noop)]
