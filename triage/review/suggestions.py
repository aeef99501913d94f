"""Gathers each new or changed case's evidence in a job, so that its page only has to read it."""

import time
from collections.abc import Sequence

from django.utils import timezone

from triage.harvest.cases import suggest_again
from triage.harvest.dispatch import CASES, hand_on
from triage.harvest.harvest import harvest
from triage.harvest.models import Case, Source
from triage.intake.bulk import pages
from triage.intake.changes import CASES_LANE, Harvest
from triage.intake.holds import HarvestSome
from triage.jobs.isolation import isolate
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import Work
from triage.projects.models import Project
from triage.reading import backlog
from triage.reading.models import Unread
from triage.review.gathering import gather_all
from triage.review.groups import group_keys
from triage.review.models import Suggestion

TURN_SECONDS = 5


class SuggestAgain(Work):
    """For the undecided cases, after a change to how evidence is read."""

    kind, lane, key = "suggest again", CASES_LANE, "suggest again"


def suggest_undecided(job: Job, _: SuggestAgain) -> None:
    undecided = job.project.cases.filter(status__in=[Case.Status.OPEN, Case.Status.DISPUTED])
    with holding(job):
        suggest_again(job.project, undecided)


def harvest_and_suggest(job: Job, work: HarvestSome) -> None:
    """No other job has these users meanwhile, so none saves older evidence over this."""
    project, deadline = job.project, time.monotonic() + TURN_SECONDS
    if not job.is_shared:  # It holds no user any more, and may never reach its end.
        Harvest().enqueue(project)
    waiting = sorted({*harvest(job, work), *work.cases})
    while waiting:
        page, waiting = list(project.cases.filter(pk__in=waiting[:CASES])), waiting[CASES:]
        made, failed = isolate(_suggestions, page) if work.is_shared else (_suggestions(page), [])
        with holding(job):
            _save(project, made)
            for case in failed:
                HarvestSome([], cases=[case.pk]).enqueue(project)
            if not waiting or time.monotonic() > deadline:  # A job that needs the whole lane may be waiting.
                for rest in pages(waiting):
                    Case.objects.filter(pk__in=rest).locked().update(stale=True)
                hand_on(job)
                return
    with holding(job):
        hand_on(job)


def suggestion_of(case: Case) -> Suggestion:
    """The stored one; made on the spot if a reviewer got there before the job."""
    try:
        return case.suggestion
    except Suggestion.DoesNotExist:
        return Suggestion.objects.bulk_create(_suggestions([case]), ignore_conflicts=True)[0]


def _suggestions(cases: Sequence[Case]) -> list[Suggestion]:
    gathered = timezone.now()
    return [
        Suggestion(
            case=case,
            stage=evidence.suggestion.stage,
            cause=evidence.suggestion.cause or "",
            memory=evidence.suggestion.memory or "",
            sure=evidence.suggestion.sure,
            reached_prompt=evidence.suggestion.reached_prompt,
            read_by=evidence.read_by,
            evidence=evidence.model_dump(mode="json", exclude_defaults=True),
            gathered=gathered,
            **group_keys(evidence),
        )
        for case, evidence in gather_all(cases)
    ]


def _save(project: Project, suggestions: list[Suggestion]) -> None:
    fields = [field.name for field in Suggestion._meta.fields if field.name != "case"]
    Suggestion.objects.bulk_create(
        suggestions, update_conflicts=True, unique_fields=["case"], update_fields=fields
    )
    waiting = [one.case for one in suggestions if one.evidence.get("awaits_model") and one.case.is_undecided]
    backlog.add(project, list(map(_unread, waiting)))


def _unread(case: Case) -> Unread:
    is_sample = case.source in (Source.TRACE, Source.AUDIT)
    return Unread(
        project_id=case.project_id,
        conversation_id=case.conversation_id,
        answer_id=case.answer_id,
        priority=Unread.Priority.SAMPLE if is_sample else Unread.Priority.COMPLAINT,
        time=case.time,
    )
