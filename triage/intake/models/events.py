"""Stored events, with the users and conversations that they belong to."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NotRequired, Self, TypedDict

from django.db import models
from django.db.models import Q
from django.db.models.base import ModelState

from evals.history import owner_name
from triage.intake.models.ids import ID_LENGTH, FoldedIds
from triage.intake.models.imports import Import
from triage.projects.models import Project
from triage.projects.texts import Text

HAS_NOTHING = Q(conversations=None, writes=None, snapshots=None, regression_cases=None)
"""Of a user."""


class User(models.Model):
    """Someone who talks to the assistant. With a tenant and no name, the owner of its shared memories."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="users", db_index=False)
    tenant = models.CharField(max_length=ID_LENGTH, blank=True)
    name = models.CharField(max_length=ID_LENGTH, blank=True)
    revision = models.BigIntegerField(default=0, help_text="The last that changed their store.")
    folded = Text.NONE(FoldedIds(default=""))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "tenant", "name"], name="user_is_unique")]
        indexes = [models.Index(fields=["project", "name"]), models.Index(fields=["project", "revision"])]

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

    class Meta:
        indexes = [
            models.Index(fields=["project", "key"]),
            models.Index(fields=["project", "ended"]),
            models.Index(fields=["user", "ended"]),
        ]


class Unharvested(models.Model):
    """The part of a conversation that has changed since harvest was last given it. See `changes.Since`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="unharvested", db_index=False)
    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="+")
    place = models.BigIntegerField()
    time = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["project", "id"], name="unharvested_in_order")]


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

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any], **_: Any) -> Self:
        """Harvest loads these by the thousand, and a model's `__init__` takes longer than reading its row."""
        event = cls.__new__(cls)
        vars(event).update(zip(field_names, values, strict=True), _state=ModelState())
        event._state.adding, event._state.db = False, db
        return event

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
        indexes = [
            models.Index(fields=["conversation", "time", "place"], name="%(class)s_by_time"),
            models.Index(fields=["conversation", "place"], name="%(class)s_by_place"),
        ]


class AnswerEvent(ConversationEvent):
    """One that may name the answer that it is about."""

    class Meta(ConversationEvent.Meta):
        abstract = True
        indexes = [
            *ConversationEvent.Meta.indexes,
            models.Index(
                fields=["conversation", "answer"], condition=~Q(answer=""), name="%(class)s_by_answer"
            ),
        ]


class Message(ConversationEvent):
    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"
        SYSTEM = "system"
        TOOL = "tool"

    UNNAMED = "m-"

    role = models.CharField(max_length=10, choices=Role)
    name = models.CharField(max_length=ID_LENGTH, blank=True)
    text = Text.ECHO(models.TextField(), rows=~Q(role=Role.USER))

    @property
    def public_id(self) -> str:
        """The sender's id, or else one that is the same wherever the message is imported."""
        return self.key or f"{self.UNNAMED}{self.identity % 2**48:012x}"


class StoredResult(TypedDict):
    """One entry of a recall, with `text` or `id` or both. Its rank is its position."""

    id: NotRequired[str]
    text: NotRequired[str]
    score: NotRequired[float]
    channel: NotRequired[str]
    injected: NotRequired[bool]
    user: NotRequired[str]
    tenant: NotRequired[str]


class Recall(AnswerEvent):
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
    filtered = models.BooleanField(default=False, help_text="It covered only a part of the store.")
    skipped = models.BooleanField(default=False)
    error = Text.ECHO(models.TextField(blank=True))


class Passage(models.Model):
    """A stretch of text that any of a project's prompts may have. See `intake.passages`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="passages", db_index=False)
    mark = models.BigIntegerField(help_text="A hash of its text.")
    text = Text.APART(models.TextField())

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "mark"], name="passage_once")]


class Prompt(AnswerEvent):
    """What the model was given for an answer, besides the conversation itself."""

    answer = models.CharField(max_length=ID_LENGTH, blank=True, help_text="Blank: the next answer.")
    passages: "models.JSONField[list[int]]" = Text.NONE(models.JSONField(help_text="Their marks, in order."))
    history = models.BigIntegerField(null=True, help_text="How many turns before the question it had too.")


class Feedback(AnswerEvent):
    class Rating(models.TextChoices):
        UP = "up"
        DOWN = "down"
        NONE = "none"

    answer = models.CharField(max_length=ID_LENGTH, blank=True, help_text="Blank: the last answer before it.")
    rating = models.CharField(max_length=4, choices=Rating)
    comment = Text.SENT(models.TextField(blank=True))
    expected = Text.SENT(models.TextField(blank=True))


IN_CONVERSATIONS = (Message, Recall, Prompt, Feedback)
HAS_NO_EVENTS = Q(messages=None, recalls=None, prompts=None, feedbacks=None)
"""Of a conversation."""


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
    unlisted = models.BooleanField(default=False, help_text="It is kept where snapshots do not look.")

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["user", "memory"], name="%(class)s_by_memory"),
            models.Index(fields=["fingerprint", "user"], name="%(class)s_by_text"),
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
        indexes = [
            *MemoryFields.Meta.indexes,
            models.Index(fields=["user", "time"], name="write_by_time"),
            models.Index(fields=["user", "place"], name="write_by_place"),
        ]


class Snapshot(StoreEvent):
    time: "models.DateTimeField[datetime, datetime]" = models.DateTimeField()
    complete = models.BooleanField()
    writes_follow = models.BooleanField(default=True)
    listed: "models.JSONField[list[list[int]]]" = Text.NONE(
        models.JSONField(default=list, help_text="The first and last id of each run of its listings.")
    )

    class Meta(StoreEvent.Meta):
        indexes = [models.Index(fields=["user", "time"], name="snapshot_by_time")]


class Listing(MemoryFields):
    """One memory, as any number of its user's snapshots list it. A few can be read without the rest."""

    user = models.ForeignKey(User, models.CASCADE, related_name="listings", db_index=False)
    time = models.DateTimeField(null=True, help_text="When the memory was written, if the snapshot says.")
    place = models.BigIntegerField(default=0, help_text="That of the first snapshot to list it.")

    class Meta(MemoryFields.Meta):
        indexes = [
            *MemoryFields.Meta.indexes,
            models.Index(fields=["user", "place"], name="listing_by_place"),
        ]
