"""Every change to stored events says here what it changed. No other file writes a revision.

Harvest reads the conversations whose revision is past its cursor. A store's history is cached under its
user's revision, and their messages under those of their conversations. An unsaid change reaches none of them.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.db.models import Q, QuerySet

from triage.intake.models import Conversation, EventLog, User
from triage.intake.tombstones import Tombstones
from triage.jobs.queue import Work
from triage.projects.models import Project

CASES_LANE = "cases"
"""Jobs that derive a project's cases, or take its events back, run one at a time in this lane."""


class Harvest(Work):
    kind, lane, key = "harvest", CASES_LANE, "harvest"


@dataclass
class Change:
    project: Project
    log: EventLog
    wait: timedelta
    _has_asked: bool = False

    @cached_property
    def tombstones(self) -> Tombstones:
        return Tombstones(self.log)

    def save(self, conversations: Collection[Conversation]) -> None:
        """These are new, or have another owner or span of time."""
        for conversation in conversations:
            conversation.revision = self.log.revision
        Conversation.objects.bulk_create(
            [conversation for conversation in conversations if conversation.pk],
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=["tenant", "user", "is_given", "started", "ended", "revision"],
        )
        Conversation.objects.bulk_create([one for one in conversations if not one.pk])
        self._request_harvest()

    def to_conversations(self, conversations: QuerySet[Conversation]) -> None:
        """These gained or lost events."""
        conversations.filter(revision__lt=self.log.revision).update(revision=self.log.revision)
        self._request_harvest()

    def to_stores(self, users: Collection[User]) -> None:
        """Their writes or snapshots changed. A user who was never named here has no known store."""
        User.objects.filter(pk__in=[user.pk for user in users]).update(revision=self.log.revision)

    def to_pasts(self, users: Collection[User], *when: Q) -> QuerySet[Conversation]:
        """What they had said or stored changed. That bears on their conversations, or a sharer's tenant's."""
        pks = [user.pk for user in users]
        owners = Q(user__in=pks)
        if tenants := [user.tenant for user in users if user.is_shared]:
            owners = Q(user__in=self.project.users.filter(Q(tenant__in=tenants) | Q(pk__in=pks)))
        self.to_conversations(bearing := Conversation.objects.filter(owners, *when))
        return bearing

    def _request_harvest(self) -> None:
        if not self._has_asked:
            Harvest().enqueue(self.project, delay=self.wait)
        self._has_asked = True


def begin_change(project: Project, *, wait: timedelta = timedelta()) -> Change:
    """Takes the next revision, and locks the event log until the transaction ends. `wait` delays harvest."""
    log, _ = EventLog.objects.select_for_update().get_or_create(project=project)
    log.revision += 1
    log.save(update_fields=["revision"])
    return Change(project, log, wait)
