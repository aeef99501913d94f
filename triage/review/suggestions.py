"""Gathers each new or changed case's evidence in a job, so that its page only has to read it."""

import logging
import time

from django.db.models import QuerySet
from django.utils import timezone

from triage.harvest.cases import request_suggestions
from triage.harvest.models import Case
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import enqueue
from triage.review.evidence import gather
from triage.review.models import Suggestion
from triage.review.opinions import request_opinions

logger = logging.getLogger(__name__)

PAGE = 100
TURN_SECONDS = 5


def suggest(job: Job) -> None:
    """Runs in harvest's lane, so no case turns stale between reading it and marking it fresh."""
    project = job.project
    cases = project.cases.select_related("answer", "question", "conversation", "user").prefetch_related(
        "signals"
    )
    if "case" in job.payload:
        save([suggestion_for(case) for case in cases.filter(pk=job.payload["case"])])
        return

    deadline = time.monotonic() + TURN_SECONDS
    while page := _stale(cases):
        made, failed = [], []
        for case in page:
            try:
                made.append(suggestion_for(case))
            except Exception:
                # It gets a job of its own, which an admin will see parked, and the rest go on.
                logger.exception("Could not gather the evidence of case %s.", case.pk)
                failed.append(case)
        with holding(job):
            save(made)
            Case.objects.filter(pk__in=[case.pk for case in page]).update(stale=False)
            for case in failed:
                enqueue("suggest", project=project, payload={"case": case.pk}, lane="cases")
            request_opinions(project, made)
            if time.monotonic() > deadline:
                request_suggestions(project)
                return


def suggestion_of(case: Case) -> Suggestion:
    """The stored one; made on the spot if a reviewer got there before the job."""
    try:
        return case.suggestion
    except Suggestion.DoesNotExist:
        made = suggestion_for(case)
        Suggestion.objects.bulk_create([made], ignore_conflicts=True)
        return made


def suggestion_for(case: Case) -> Suggestion:
    gathered = timezone.now()
    evidence = gather(case)
    return Suggestion(
        case=case,
        stage=evidence.suggestion.stage,
        cause=evidence.suggestion.cause or "",
        memory=evidence.suggestion.memory or "",
        sure=evidence.suggestion.sure,
        evidence=evidence.model_dump(mode="json", exclude_defaults=True),
        gathered=gathered,
    )


def save(suggestions: list[Suggestion]) -> None:
    fields = ["stage", "cause", "memory", "sure", "evidence", "gathered"]
    Suggestion.objects.bulk_create(
        suggestions, update_conflicts=True, unique_fields=["case"], update_fields=fields
    )


def _stale(cases: QuerySet[Case]) -> list[Case]:
    return list(cases.filter(stale=True).order_by("user")[:PAGE])  # One user's store is then loaded once.
