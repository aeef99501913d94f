"""Traces whose spans are still arriving."""

from typing import Any, ClassVar

from django.db import models
from django.db.models import Q

from triage.intake.models.ids import ID_LENGTH
from triage.intake.models.imports import Import
from triage.projects.models import Project
from triage.projects.texts import Text


class Trace(models.Model):
    """What has arrived of one trace. It holds users' text until its spans expire."""

    SEALED: ClassVar[dict[str, Any]] = {"spans": "", "events": [], "waiting": 0, "sealed": True}
    """What is left when they do."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="traces", db_index=False)
    origin = models.ForeignKey(Import, models.CASCADE, related_name="traces", help_text="Of its last span.")
    key = models.CharField(max_length=ID_LENGTH, help_text="The sender's id.")
    conversation = models.CharField(max_length=ID_LENGTH)
    tenant = models.CharField(max_length=ID_LENGTH, blank=True)
    user = models.CharField(max_length=ID_LENGTH, blank=True)
    answer = models.CharField(max_length=ID_LENGTH, blank=True, help_text="The id of its last answer.")
    start = models.BigIntegerField(default=0, help_text="In nanoseconds since 1970.")
    ending = models.BigIntegerField(null=True, help_text="Marks its answer, if it names no conversation.")
    question = models.BigIntegerField(null=True, help_text="With `ending`, marks what that answered.")
    topic = models.BigIntegerField(null=True, help_text="Likewise, the user's last words of substance.")
    response = models.BigIntegerField(null=True, help_text="Marks the model's id for its answer.")
    follows = models.BigIntegerField(null=True, help_text="The ending or response that it goes on from.")
    spans = Text.APART(models.TextField(blank=True, help_text="As JSON."))
    events: "models.JSONField[list[list[Any]]]" = Text.NONE(
        models.JSONField(
            default=list, help_text="Stubs of those that it gave, which a late span may take back."
        )
    )
    sealed = models.BooleanField(default=False, help_text="Its first spans expired, so their events stay.")
    waiting = models.PositiveIntegerField(default=0, help_text="Its writes whose user is not known yet.")
    touched = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="trace_is_unique")]
        indexes = [
            # These two say whose a conversation's traces are. Three ids may not fit one entry on PostgreSQL.
            models.Index(fields=["project", "conversation", "user", "start"], name="trace_by_user"),
            models.Index(
                fields=["project", "conversation", "tenant"], condition=~Q(tenant=""), name="trace_by_tenant"
            ),
            models.Index(fields=["project", "touched"]),
            models.Index(fields=["project", "conversation"], condition=Q(waiting__gt=0), name="trace_waits"),
            *(
                models.Index(
                    fields=["project", mark],
                    condition=Q(**{f"{mark}__isnull": False}),
                    name=f"trace_by_{mark}",
                )
                for mark in ("ending", "response", "follows")
            ),
        ]


class TraceName(models.Model):
    """A score, retriever or tool that traces named lately, for an admin to choose from."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="trace_names", db_index=False)
    role = models.CharField(max_length=10)
    name = models.CharField(max_length=ID_LENGTH)
    seen = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "role", "name"], name="trace_name_once")]
