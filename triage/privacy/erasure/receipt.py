"""What an erasure did, and what it could not reach. The command, the page and the API all show this."""

from datetime import datetime

from django.conf import settings
from pydantic import BaseModel, Field

from triage.intake.models import Erasure

REMOVED = {
    "users": "Users",
    "conversations": "Conversations",
    "messages": "Messages",
    "recalls": "Recalls",
    "feedback": "Ratings",
    "writes": "Writes",
    "snapshots": "Snapshots",
    "cases": "Cases, with their verdicts and notes",
    "regression_cases": "Regression cases",
}
ALTERED = {
    "set_versions": "Set versions, marked and hashed anew",
    "runs": "Runs of those versions",
    "cancelled_runs": "Runs cancelled while under way",
    "leaks": "Other users' recalls that held their memories",
    "metadata": "Other users' events whose metadata held their memories",
    "phrases": "Harvest phrases removed, which only they had said",
    "stray_memories": "Memories removed that were sent without their tenant",
    "shared_memories": "Shared memories that no longer name their source",
    "uploads": "Unread uploads discarded, whoever they held",
}
_OUT_OF_REACH = [
    "Backups made before now. Restoring one over this database erases them again; anywhere else it does not.",
    "Exported cases, set files and run files, including those in your repository and your CI.",
    "Copies of their regression cases that keep none of their ids, memories or messages.",
    "A recalled text that no owner or memory id ties to them. It may be another user's, so it is kept.",
    "Replay targets and your live memory store, and whatever a model's provider was sent.",
    "What others, or the assistant, wrote about them elsewhere, and their data in other projects.",
]
_ON_POSTGRESQL = "PostgreSQL's dead rows until they are vacuumed, its write-ahead log and its replicas."
_SHARED = "The text of the tenant's shared memories that were made from their conversations."
_NAMESAKES = (
    "Data sent with the same user id and no tenant, which nothing ties to them. It may be another user's, "
    "so it is kept. If it is theirs, erase that id with no tenant too."
)
_LOOKALIKES = (
    "Data under the same id in another tenant, or under an id that differs only in case or spaces. "
    "It may be somebody else's, so it is kept. If it is theirs, erase that too."
)
NOBODY = (
    "Nothing is stored under that id in this project, so nobody was erased. "
    "Check the id, the tenant and the project, unless they were erased before."
)


class ErasureReceipt(BaseModel):
    id: int
    of: str
    requested: datetime
    finished: datetime | None
    matched: bool | None = Field(description="False if nobody was erased. Null until it has finished.")
    removed: dict[str, int]
    altered: dict[str, int]
    out_of_reach: list[str]

    @property
    def lines(self) -> list[tuple[str, int]]:
        counts = self.removed | self.altered
        return [(title, counts[name]) for name, title in (REMOVED | ALTERED).items() if counts[name]]


def receipt_of(erasure: Erasure) -> ErasureReceipt:
    counts = erasure.counts
    return ErasureReceipt(
        id=erasure.pk,
        of="tenant" if erasure.is_of_tenant else "user",
        requested=erasure.created,
        finished=erasure.finished,
        matched=erasure.matched,
        removed={name: counts.get(name, 0) for name in REMOVED},
        altered={name: counts.get(name, 0) for name in ALTERED},
        out_of_reach=[
            *_OUT_OF_REACH,
            *[_SHARED] * ("shared_memories" in counts),
            *[_NAMESAKES] * ("namesakes" in counts),
            *[_LOOKALIKES] * ("lookalikes" in counts),
            *[_ON_POSTGRESQL] * (not settings.EMBEDDED),
        ],
    )
