from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from evals.errors import Refused
from triage.jobs import queue, sweeper
from triage.jobs.models import Job
from triage.jobs.vitals import vitals
from triage.projects import audit
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role


@project_view(Role.ADMIN)
def status(request: ProjectRequest) -> HttpResponse:
    jobs = request.project.jobs.alias(is_parked=Q(state=Job.State.FAILED))
    jobs = jobs.order_by("-is_parked", "-state", "due", "pk")
    context = {
        "vitals": vitals(request.project),
        "is_embedded": settings.EMBEDDED,
        "counts": sweeper.counts(request.project),
        "page": Paginator(jobs, 50).get_page(request.GET.get("page")),
        "now": timezone.now(),
    }
    return render(request, "jobs/status.html", context)


@project_view(Role.ADMIN)
@require_POST
def retry(request: ProjectRequest, pk: int) -> HttpResponse:
    with transaction.atomic():
        job = get_object_or_404(request.project.jobs.select_for_update(), pk=pk)
        if job.state != Job.State.FAILED:
            raise Refused("That job is no longer parked, so there is nothing to do.")
        queue.retry(job=job)
        audit.record("retried a job", project=request.project, member=request.member, detail=job.kind)
    messages.success(request, "The job will be tried again.")
    return redirect("jobs:status", request.project.slug)
