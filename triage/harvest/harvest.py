"""Reads changed conversations, and brings their cases and measurements up to date."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from triage.harvest.cases import reconcile
from triage.harvest.measuring import save_measurements
from triage.harvest.moves import follow_moves
from triage.harvest.sampling import request_samples, weeks_to_redraw
from triage.harvest.signals import Examined, examine
from triage.harvest.strangers import latest_revision, look_again, save_strangers
from triage.intake.changes import CASES_LANE, WHOLE, begin_change
from triage.intake.holds import HarvestSome
from triage.intake.outdating import outdate
from triage.jobs.isolation import isolate
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import Work
from triage.projects.models import Project
from triage.reading import backlog


class HarvestAgain(Work):
    """Goes over all of a project's history, after a change to what counts as a signal."""

    kind, lane, key = "harvest again", CASES_LANE, "restart"


def harvest_again(job: Job, _: HarvestAgain) -> None:
    project = job.project
    with holding(job):
        begin_change(project).to_conversations(project.conversations.all())
        request_samples(project, project.measurements.values_list("week", flat=True).distinct())


def harvest(job: Job, work: HarvestSome) -> list[int]:
    """Returns the cases whose suggestions are now out of date."""
    project, revision = job.project, latest_revision(job.project)
    since = dict(zip(work.conversations, work.since, strict=False))
    found = project.conversations.filter(pk__in=work.conversations).select_related("user")
    parts = [(conversation, since.get(conversation.pk, WHOLE)) for conversation in found]
    if not parts:
        return []
    read = partial(examine, project)
    batch, failed = isolate(read, parts) if work.is_shared else (read(parts), [])
    with holding(job):
        cases = _save(project, batch)
        for conversation, _ in failed:
            HarvestSome([conversation.pk]).enqueue(project)
    if unsure := [one.conversation.pk for one in batch if one.strangers]:
        look_again(job, unsure, after=revision)
    return cases


def has_unread(project: Project, *, started_before: datetime) -> bool:
    owed = HarvestSome.among(project.jobs.filter(is_shared=True))
    old = project.conversations.filter(started__lt=started_before)
    if old.filter(pk__in=[pk for work in owed for pk in work.conversations]).exists():
        return True
    return project.unharvested.filter(conversation__started__lt=started_before).exists()


def _save(project: Project, batch: Sequence[Examined]) -> list[int]:
    whole = {examined.conversation.pk for examined in batch if examined.is_whole}
    if whole:
        follow_moves(whole)
    save_strangers(whole, [stranger for examined in batch for stranger in examined.strangers])
    changed = save_measurements(whole, [one for examined in batch for one in examined.measurements])
    users = {examined.conversation.pk: examined.conversation.user_id for examined in batch}
    outdate(project.pk, ((users.get(one.conversation_id), one.conversation_id, one.time) for one in changed))
    cases = reconcile(project, whole, [found for examined in batch for found in examined.answers])
    # Other jobs ask for the same work, and wait for our commit once we have. So this comes last.
    request_samples(project, weeks_to_redraw(project, changed))
    backlog.add(project, [examined.unread for examined in batch if examined.unread])
    return cases
