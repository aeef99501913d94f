from triage.intake.models.erasures import Erasure, Tombstone
from triage.intake.models.events import (
    HAS_NOTHING,
    Conversation,
    ConversationEvent,
    Event,
    Feedback,
    Listing,
    Message,
    Recall,
    Snapshot,
    StoredResult,
    User,
    Write,
)
from triage.intake.models.ids import ID_LENGTH
from triage.intake.models.imports import Import, Rejection, Repeat, UploadPart
from triage.intake.models.log import EventLog
from triage.intake.models.traces import Trace, TraceName

__all__ = [
    "HAS_NOTHING",
    "ID_LENGTH",
    "Conversation",
    "ConversationEvent",
    "Erasure",
    "Event",
    "EventLog",
    "Feedback",
    "Import",
    "Listing",
    "Message",
    "Recall",
    "Rejection",
    "Repeat",
    "Snapshot",
    "StoredResult",
    "Tombstone",
    "Trace",
    "TraceName",
    "UploadPart",
    "User",
    "Write",
]
