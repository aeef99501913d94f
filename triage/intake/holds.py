"""The users and conversations that a harvest job has to itself. Their events must stay while it runs."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.db.models import Q

from triage.intake.changes import CASES_LANE, Since
from triage.jobs.models import Job
from triage.jobs.queue import Work
from triage.projects.models import Project


@dataclass(frozen=True)
class Held:
    """What no other job is given meanwhile. A conversation is named too, since its user may change."""

    users: list[int]
    conversations: list[int]
    is_heavy: bool


class HarvestSome(Work):
    """Harvests these conversations, and then makes the suggestions of their cases and of `cases`."""

    kind, lane = "harvest some", CASES_LANE
    conversations: list[int]
    since: list[Since] = field(default_factory=list)
    """For each conversation. With none, all are read whole."""
    cases: list[int] = field(default_factory=list)
    held: Held | None = None
    """With none, the job runs alone."""

    @property
    def is_shared(self) -> bool:
        return self.held is not None


def are_free(project: Project, conversations: Collection[int]) -> bool:
    """Whether no job is at work on these. If so, none starts on them before we commit.

    Call it under the event log's lock, which keeps the lane's other shared jobs out.
    """
    jobs = project.jobs.filter(Q(is_shared=False) | Q(kind=HarvestSome.kind), lane=CASES_LANE)
    list(jobs.filter(state=Job.State.PENDING).select_for_update().values_list("pk"))
    running = jobs.filter(state=Job.State.RUNNING).values_list("is_shared", "payload")
    return all(
        is_shared and set(work["held"]["conversations"]).isdisjoint(conversations)
        for is_shared, work in running
    )
