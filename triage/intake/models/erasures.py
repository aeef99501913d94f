"""What an erasure leaves behind: its receipt and its tombstones."""

from collections import Counter
from typing import TypedDict

from django.db import models
from django.utils import timezone

from triage.intake.models.ids import ID_LENGTH
from triage.projects.models import Member, Project
from triage.projects.texts import Text


class Revived(TypedDict):
    conversations: list[int]
    """Theirs, though the backup does not say so."""
    counts: dict[str, int]
    """What its receipt said before the restore."""


class Erasure(models.Model):
    """The erasure of a user, or of a tenant. It names them only while it is under way."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="erasures")
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    tenant = models.CharField(max_length=ID_LENGTH, blank=True)
    user = models.CharField(max_length=ID_LENGTH, blank=True)
    is_of_tenant = models.BooleanField()
    mark = models.BigIntegerField(default=0, help_text="Their tombstone's, and so the same if erased again.")
    counts: "models.JSONField[dict[str, int]]" = Text.NONE(models.JSONField(default=dict))
    created = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)
    lifted = models.DateTimeField(null=True, help_text="Since when their events are accepted again.")
    revived: "models.JSONField[Revived | None]" = Text.NONE(
        models.JSONField(null=True, help_text="Set while it is applied again to a restored backup.")
    )

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Erasure {self.pk}"

    def count(self, **counts: int) -> None:
        """Adds to the receipt, in the transaction that did the work."""
        self.counts = Counter(self.counts) + Counter(counts)
        self.save(update_fields=["counts"])

    @property
    def matched(self) -> bool | None:
        """Whether anything of theirs was stored, once that is known. Three counts are of others' data."""
        others = {"uploads", "namesakes", "lookalikes"}
        return any(self.counts[name] for name in self.counts.keys() - others) if self.finished else None


class Tombstone(models.Model):
    """A keyed hash of something erased, by which it is known if it is sent again."""

    erasure = models.ForeignKey(Erasure, models.CASCADE, related_name="tombstones", db_index=False)
    mark = models.BigIntegerField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["erasure", "mark"], name="tombstone_once")]
