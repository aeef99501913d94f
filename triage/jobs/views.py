from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from triage.jobs import queue, sweeper
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role


@project_view(Role.ADMIN)
def job_list(request: ProjectRequest) -> HttpResponse:
    context = {
        "jobs": request.project.jobs.order_by("-failures", "pk")[:100],
        "counts": sweeper.counts(request.project),
        "has_worker": sweeper.worker_is_alive(),
    }
    return render(request, "jobs/list.html", context)


@project_view(Role.ADMIN)
@require_POST
def retry(request: ProjectRequest, pk: int) -> HttpResponse:
    queue.retry(job=get_object_or_404(request.project.jobs, pk=pk))
    messages.success(request, "The job will be tried again.")
    return redirect("jobs:list", request.project.slug)
