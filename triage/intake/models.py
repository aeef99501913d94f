from collections import Counter
from datetime import datetime
from typing import Any, NotRequired, TypedDict

from django.db import models
from django.db.models import Q
from django.utils import timezone

from evals.history import owner_name
from triage.projects.models import Member, Project
from triage.projects.texts import Text

ID_LENGTH = 255
HAS_NOTHING = Q(conversations=None, writes=None, snapshots=None, regression_cases=None)
"""Of a user."""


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


class Import(models.Model):
    """One file, or one day of a route's traffic."""

    class Source(models.TextChoices):
        COMMAND = "command"
        UPLOAD = "upload"
        API = "api", "API"

    class State(models.TextChoices):
        PREVIEW = "preview"
        WAITING = "waiting"
        READING = "reading"
        DONE = "done"
        FAILED = "failed"
        UNDOING = "undoing"
        UNDONE = "undone"

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    source = models.CharField(max_length=10, choices=Source)
    name = Text.APART(models.CharField(max_length=255))
    format = models.CharField(max_length=30, blank=True, help_text="Blank: told from the content.")
    choices: "models.JSONField[dict[str, Any]]" = Text.APART(models.JSONField(default=dict))
    read_as = models.CharField(max_length=255, blank=True, help_text="The titles of its formats.")
    notices: "models.JSONField[list[str]]" = Text.NOTE(models.JSONField(default=list))
    default_user = models.CharField(max_length=ID_LENGTH, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.READING)
    error = Text.NOTE(models.TextField(blank=True))
    size = models.BigIntegerField(default=0)
    bytes_read = models.BigIntegerField(default=0)
    records_read = models.BigIntegerField(default=0, help_text="Where an import that was cut off goes on.")
    accepted = models.BigIntegerField(default=0)
    duplicates = models.BigIntegerField(default=0)
    rejected = models.BigIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=Q(source="api"), name="one_import_a_day_a_route"
            )
        ]

    @property
    def is_finished(self) -> bool:
        return self.state in (self.State.DONE, self.State.FAILED, self.State.UNDONE)


class UploadPart(models.Model):
    """An uploaded file waits in the database, where a worker on any machine can read it."""

    origin = models.ForeignKey(Import, models.CASCADE, related_name="parts")
    content = Text.APART(models.BinaryField())


class Rejection(models.Model):
    origin = models.ForeignKey(Import, models.CASCADE, related_name="rejections")
    file = Text.NOTE(models.TextField(blank=True, help_text="Its path in the folder or archive."))
    line = models.BigIntegerField(help_text="0: the whole file.")
    reason = Text.NOTE(models.TextField())


class Repeat(models.Model):
    """Events that an import sent when another had already stored them. It inherits them if that is undone."""

    origin = models.ForeignKey(Import, models.CASCADE, related_name="repeats")
    model = models.CharField(max_length=10)
    rows: "models.JSONField[list[int]]" = Text.NONE(models.JSONField())


class User(models.Model):
    """Someone who talks to the assistant. With a tenant and no name, the owner of its shared memories."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="users", db_index=False)
    tenant = models.CharField(max_length=ID_LENGTH, blank=True)
    name = models.CharField(max_length=ID_LENGTH, blank=True)
    revision = models.BigIntegerField(default=0, help_text="The last that changed their store.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "tenant", "name"], name="user_is_unique")]
        indexes = [models.Index(fields=["project", "name"])]

    def __str__(self) -> str:
        return owner_name(self.tenant, self.name)

    @property
    def is_shared(self) -> bool:
        return not self.name


class Conversation(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="conversations", db_index=False)
    key = models.CharField(max_length=ID_LENGTH, help_text="The sender's id.")
    tenant = models.CharField(max_length=ID_LENGTH, blank=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="conversations", db_index=False)
    started = models.DateTimeField(null=True)
    ended = models.DateTimeField(null=True)
    is_given = models.BooleanField(default=False, help_text="Its import named its user, and no event did.")
    revision = models.BigIntegerField(help_text="The last that bears on it. Harvest follows this.")

    class Meta:
        indexes = [
            models.Index(fields=["project", "key"]),
            models.Index(fields=["project", "revision", "id"]),
            models.Index(fields=["project", "ended"]),
            models.Index(fields=["user", "ended"]),
        ]


class Event(models.Model):
    """Order is `time`, then `seq`, then `place`."""

    origin = models.ForeignKey(Import, models.CASCADE, related_name="+")
    key = models.CharField(max_length=ID_LENGTH, blank=True, help_text="The sender's id, if any.")
    identity = models.BigIntegerField(help_text="A hash of what makes it this event and no other.")
    content_hash = models.BigIntegerField(help_text="A hash of its content.")
    time = models.DateTimeField(null=True)
    seq = models.BigIntegerField(null=True)
    place = models.BigIntegerField(help_text="Its place among all that the project was sent.")
    release = models.CharField(max_length=ID_LENGTH, blank=True)
    metadata = Text.ECHO(models.JSONField(null=True))
    trimmed = models.BooleanField(default=False, help_text="Part of it is missing: it proves no absence.")

    class Meta:
        abstract = True

    @property
    def moment(self) -> datetime:
        """Its time, or else its import's."""
        return self.time or self.origin.created


class ConversationEvent(Event):
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="%(class)ss", db_index=False)
    names_user = models.BooleanField(default=True, help_text="If not, it may turn out to be another's.")
    names_tenant = models.BooleanField(default=True)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["conversation", "identity"], name="%(class)s_once")]


class Message(ConversationEvent):
    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"
        SYSTEM = "system"
        TOOL = "tool"

    role = models.CharField(max_length=10, choices=Role)
    name = models.CharField(max_length=ID_LENGTH, blank=True)
    text = Text.ECHO(models.TextField(), rows=~Q(role=Role.USER))

    @property
    def public_id(self) -> str:
        """The sender's id, or else one that is the same wherever the message is imported."""
        return self.key or f"m-{self.identity % 2**48:012x}"


class StoredResult(TypedDict):
    """One entry of a recall, with `text` or `id` or both. Its rank is its position."""

    id: NotRequired[str]
    text: NotRequired[str]
    score: NotRequired[float]
    channel: NotRequired[str]
    injected: NotRequired[bool]
    user: NotRequired[str]
    tenant: NotRequired[str]


class Recall(ConversationEvent):
    answer = models.CharField(max_length=ID_LENGTH, blank=True, help_text="Blank: the next answer.")
    query = Text.SENT(models.TextField(blank=True))
    results: "models.JSONField[list[StoredResult] | None]" = Text.SENT(
        models.JSONField(null=True, help_text="Null: not captured. Empty: nothing was returned.")
    )
    k = models.BigIntegerField(null=True)
    floor = models.FloatField(null=True)
    floor_dropped = models.BigIntegerField(null=True)
    store_size = models.BigIntegerField(null=True)
    latency_ms = models.FloatField(null=True)
    tokens = models.BigIntegerField(null=True)
    skipped = models.BooleanField(default=False)
    error = Text.ECHO(models.TextField(blank=True))


class Feedback(ConversationEvent):
    class Rating(models.TextChoices):
        UP = "up"
        DOWN = "down"
        NONE = "none"

    answer = models.CharField(max_length=ID_LENGTH, blank=True, help_text="Blank: the last answer before it.")
    rating = models.CharField(max_length=4, choices=Rating)
    comment = Text.SENT(models.TextField(blank=True))
    expected = Text.SENT(models.TextField(blank=True))


class StoreEvent(Event):
    user = models.ForeignKey(User, models.CASCADE, related_name="%(class)ss", db_index=False)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["user", "identity"], name="%(class)s_once")]


class MemoryFields(models.Model):
    """What a write or a snapshot says about one memory."""

    memory = models.CharField(max_length=ID_LENGTH, help_text="The sender's id, or one made from the text.")
    text = Text.SENT(models.TextField(blank=True))
    fingerprint = models.BigIntegerField(help_text="Finds the memory when a result has text and no id.")
    sources: "models.JSONField[list[dict[str, Any]]]" = Text.NONE(
        models.JSONField(
            default=list, help_text='Each is {"conversation", "message"}; the conversation may be null.'
        )
    )
    supersedes = models.CharField(max_length=ID_LENGTH, blank=True)
    derived_from: "models.JSONField[list[str]]" = Text.NONE(models.JSONField(default=list))
    valid_from = models.DateTimeField(null=True)
    valid_to = models.DateTimeField(null=True)
    kind = models.CharField(max_length=ID_LENGTH, blank=True)

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["user", "memory"], name="%(class)s_by_memory"),
            models.Index(fields=["user", "fingerprint"], name="%(class)s_by_text"),
            models.Index(fields=["user", "supersedes"], condition=~Q(supersedes=""), name="%(class)s_by_old"),
        ]


class Write(StoreEvent, MemoryFields):
    class Op(models.TextChoices):
        ADD = "add"
        UPDATE = "update"
        DELETE = "delete"
        NOOP = "noop"
        REJECT = "reject"

    op = models.CharField(max_length=10, choices=Op)
    conversation = models.CharField(max_length=ID_LENGTH, blank=True, help_text="The sender's id.")
    requested = models.BooleanField(default=False, help_text="The user asked for it.")
    reason = Text.SENT(models.TextField(blank=True))

    class Meta(StoreEvent.Meta, MemoryFields.Meta):
        pass


class Snapshot(StoreEvent):
    time: "models.DateTimeField[datetime, datetime]" = models.DateTimeField()
    complete = models.BooleanField()
    writes_follow = models.BooleanField(default=True)


class Listing(MemoryFields):
    """One memory in a snapshot. It is a row of its own so that a few can be read without the rest."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="listings")
    user = models.ForeignKey(User, models.CASCADE, related_name="listings", db_index=False)
    time = models.DateTimeField(null=True, help_text="When the memory was written, if the snapshot says.")

    class Meta(MemoryFields.Meta):
        pass


class Trace(models.Model):
    """What has arrived of one trace. It holds users' text until its spans expire."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="traces", db_index=False)
    origin = models.ForeignKey(Import, models.CASCADE, related_name="traces", help_text="Of its last span.")
    key = models.CharField(max_length=ID_LENGTH, help_text="The sender's id.")
    conversation = models.CharField(max_length=ID_LENGTH)
    tenant = models.CharField(max_length=ID_LENGTH, blank=True)
    user = models.CharField(max_length=ID_LENGTH, blank=True)
    answer = models.CharField(max_length=ID_LENGTH, blank=True, help_text="The id of its last answer.")
    start = models.BigIntegerField(default=0, help_text="In nanoseconds since 1970.")
    ending = models.BigIntegerField(null=True, help_text="Marks its answer, if it names no conversation.")
    response = models.BigIntegerField(null=True, help_text="Marks the model's id for its answer.")
    follows = models.BigIntegerField(null=True, help_text="The ending or response that it goes on from.")
    spans = Text.APART(models.TextField(blank=True, help_text="As JSON."))
    events: "models.JSONField[list[list[Any]]]" = Text.NONE(
        models.JSONField(
            default=list, help_text="Stubs of those that it gave, which a late span may take back."
        )
    )
    sealed = models.BooleanField(default=False, help_text="Its first spans expired, so their events stay.")
    touched = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="trace_is_unique")]
        indexes = [
            models.Index(fields=["project", "conversation"]),
            models.Index(fields=["project", "touched"]),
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
