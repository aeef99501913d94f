"""Divides what waits to be harvested or suggested among jobs. No two of them have the same user."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from django.conf import settings
from django.db.models import OuterRef, Q, Subquery

from triage.harvest.models import Case
from triage.harvest.strangers import follow_stores
from triage.intake.changes import BATCH, Harvest, Since, lock_log
from triage.intake.holds import HarvestSome, Held
from triage.intake.models import Listing, Message, Unharvested, User, Write
from triage.jobs.leases import finish, holding, turn_into
from triage.jobs.models import Job
from triage.projects.models import Project

CONVERSATIONS, CASES = 400, 100
"""The most that one job is given."""
AT_ONCE = 1 if settings.EMBEDDED else 16
"""Jobs for ordinary users. The embedded worker has one core, so more would only hold its database longer."""
HEAVY = 1000
"""A user with more messages, writes or listings than this gets jobs of their own."""
HEAVY_AT_ONCE = 4 if settings.EMBEDDED else 16


class _Waiting(NamedTuple):
    user: int | None
    conversation: int
    since: Since | None = None
    case: int | None = None

    def may_be_cut(self, revision: int) -> bool:
        """A trace's root, which names the user, often comes a request later, and takes its events back."""
        return not self.user and self.since is not None and self.since.place == revision * BATCH


def dispatch(job: Job, _: Harvest) -> None:
    """It does one share itself, which saves a live turn the start of a second job."""
    follow_stores(job)
    with holding(job):
        shares = list(_shares(job.project, lock_log(job.project).revision))
        if shares and turn_into(job, shares[-1]):
            shares.pop()
        else:
            finish(job)
        for work in shares:
            work.enqueue(job.project)


def hand_on(job: Job) -> None:
    """Within `holding`: ends the job and hands out what waits. The log's lock lets nothing fall between."""
    revision = lock_log(job.project).revision
    finish(job)
    for work in _shares(job.project, revision):
        work.enqueue(job.project)


def _shares(project: Project, revision: int) -> Iterator[HarvestSome]:
    """Each has to become a job in this transaction, since nothing else then records what it is owed."""
    out = HarvestSome.among(Job.objects.filter(project=project, is_shared=True))
    held, passed_over = [work.held for work in out if work.held], set[int]()
    while sum(not one.is_heavy for one in held) < AT_ONCE:
        if not (waiting := _waiting(project, held, passed_over)):
            break
        heavy = _heavy({one.user for one in waiting if one.user})
        for user in heavy:
            if sum(one.is_heavy for one in held) < HEAVY_AT_ONCE:
                yield _take([one for one in waiting if one.user == user], held, is_heavy=True)
            else:
                passed_over.add(user)
        is_all = len(waiting) < min(CONVERSATIONS, CASES)
        # A few can wait for the job that is at work, and then share one with those that come meanwhile.
        can_wait = is_all and any(not one.is_heavy for one in held)
        if not can_wait and (ordinary := [one for one in waiting if one.user not in heavy]):
            settled = [one for one in ordinary if not one.may_be_cut(revision)]
            yield _take(settled or ordinary, held, is_heavy=False)
        if is_all:
            break


def _waiting(project: Project, held: Sequence[Held], passed_over: Collection[int]) -> list[_Waiting]:
    users = {*passed_over, *(user for one in held for user in one.users)}
    conversations = [pk for one in held for pk in one.conversations]
    is_free = ~Q(conversation__user__in=users) & ~Q(conversation__in=conversations) if held else Q()
    columns = "conversation__user", "conversation"
    oldest = project.unharvested.filter(is_free).order_by("pk").values_list(*columns, *Since._fields)
    # A user's conversations go together, which leaves as many other users as possible to the next job.
    by_user: dict[int, list[_Waiting]] = defaultdict(list)
    for user, conversation, *since in oldest[: 5 * CONVERSATIONS]:
        by_user[user or -conversation].append(_Waiting(user, conversation, Since(*since)))
    waiting = [one for theirs in by_user.values() for one in theirs][:CONVERSATIONS]
    stale = project.cases.filter(is_free, stale=True).order_by("user").values_list(*columns, "pk")
    return waiting + [_Waiting(user, conversation, case=pk) for user, conversation, pk in stale[:CASES]]


def _heavy(users: Iterable[int]) -> list[int]:
    is_heavy, found = Q(), User.objects.filter(pk__in=users)
    for model, owner in ((Message, "conversation__user"), (Write, "user"), (Listing, "user")):
        beyond = model.objects.filter(**{owner: OuterRef("pk")}).values(owner)[HEAVY : HEAVY + 1]
        is_heavy |= Q(pk=Subquery(beyond))
    return list(found.filter(is_heavy).values_list("pk", flat=True))


def _take(waiting: Sequence[_Waiting], held: list[Held], *, is_heavy: bool) -> HarvestSome:
    """They no longer wait, and are added to `held`."""
    parts = {one.conversation: one.since for one in waiting if one.since}
    Unharvested.objects.filter(conversation__in=parts).delete()
    if cases := [one.case for one in waiting if one.case]:
        Case.objects.filter(pk__in=cases).locked().update(stale=False)
    users = sorted({one.user for one in waiting if one.user})
    held.append(Held(users, sorted({one.conversation for one in waiting}), is_heavy))
    return HarvestSome(list(parts), list(parts.values()), cases, held[-1])
