from django.db import models

from triage.projects.models import Project
from triage.projects.texts import Text


class EventLog(models.Model):
    """Counts a project's commits of events. Writers lock it, so revisions become visible in order."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    revision = models.BigIntegerField(default=0)
    horizon = models.DateTimeField(null=True, help_text="Retention has dropped the traffic before this.")
    key = models.CharField(
        max_length=64, blank=True, help_text="Keys the tombstones. Set by the first erasure."
    )
    other_keys: "models.JSONField[list[str]]" = Text.NONE(
        models.JSONField(
            default=list, help_text="Those of the tombstones that a restore brought from another database."
        )
    )

    class Meta:
        db_table = "intake_ledger"  # A restore reads it from the database that it replaces, of any release.
