"""The true cause of a bad answer, from what the person knows and what the system did."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from triage.operations.demo.memory.assistant import DemoReply
from triage.operations.demo.memory.search import Hit
from triage.operations.demo.memory.store import DemoMemory, DemoWrite, superseded_ids


@dataclass(frozen=True)
class Belief:
    """What a person holds to be true of one topic, and what came of their saying so."""

    topic: str
    value: str
    previous: str | None = None
    conversation: str | None = None
    writes: Sequence[DemoWrite] = ()
    imagined: bool = False
    withdrawn: bool = False


def returned_deleted_content(reply: DemoReply, memories: Sequence[DemoMemory]) -> bool:
    ids = {memory.id for memory in memories}
    hits = reply.ranking.returned if reply.ranking else []
    return not all(ids.issuperset(hit.memory.derived_from) for hit in hits)


def diagnose(
    belief: Belief, reply: DemoReply, memories: Sequence[DemoMemory], *, conversation: str, now: datetime
) -> str:
    """A cause of the attribution table, for an answer that should have used the belief and did not."""
    if belief.conversation == conversation:
        return "in_conversation"
    if returned_deleted_content(reply, memories):
        return "incomplete_cascade"
    if belief.imagined:
        return "never_stated"
    holders = [memory for memory in memories if memory.value(belief.topic) == belief.value]
    if not holders:
        return _extraction_fault(belief, memories)
    if reply.ranking is None:
        return "not_searched"
    if _among(holders, reply.ranking.returned):
        if not any(holder in reply.prompt for holder in holders):
            return "cut_from_prompt"
        return "distracted" if reply.used else "ignored"

    returned = [hit.memory for hit in reply.ranking.returned]
    if 2 * sum(memory.expired(now) for memory in returned) > len(returned):
        return "expired_dilution"
    if any(memory.id in superseded_ids(memories) and memory.value(belief.topic) for memory in returned):
        return "stale_outranked"
    if not _among(holders, reply.ranking.below_cutoff):
        return "below_floor"
    return (
        "duplicates_crowding" if len({memory.text for memory in returned}) < len(returned) else "below_cutoff"
    )


def _extraction_fault(belief: Belief, memories: Sequence[DemoMemory]) -> str:
    ops = {write.op for write in belief.writes}
    if "reject" in ops:
        return "write_rejected"
    if "add" in ops:
        return "written_wrong"
    if belief.previous and any(memory.value(belief.topic) == belief.previous for memory in memories):
        return "not_updated"
    return "not_written"


def _among(memories: Sequence[DemoMemory], hits: Iterable[Hit]) -> bool:
    return any(hit.memory in memories for hit in hits)
