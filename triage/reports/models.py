from typing import Any

from django.db import models
from django.utils import timezone

from triage.projects.models import Project


class Report(models.Model):
    """A report that is too slow to make in a request. It can always be made again."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="reports", db_index=False)
    key = models.CharField(max_length=100)
    content: "models.JSONField[dict[str, Any]]" = models.JSONField()
    made = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="report_is_unique")]


class Notice(models.Model):
    """Something that the webhook has been told, or is about to be, so that it is not told twice."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="notices", db_index=False)
    about = models.CharField(max_length=50, help_text="A week's name or a case's id.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "about"], name="notice_is_unique")]
