"""Pages that deal the next case, or say why there is none."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from triage.harvest.models import Case
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role
from triage.review import review_states
from triage.review.blindness import judged_by
from triage.review.filters import CaseFilter
from triage.review.queue import Queue, claim, first_week, goal_progress, leftovers
from triage.review.views.case import can_undo


@project_view(Role.REVIEWER)
@never_cache
def queue(request: ProjectRequest) -> HttpResponse:
    project = request.project
    filters = CaseFilter(request.GET, project, request.member)
    filters.check()
    dealer = Queue(project, request.member, filters.cases(), filters.keeps_the_draw)
    if request.method == "POST":
        review_states.unskip_all(project=project, member=request.member)
    if case := claim(dealer, urgent_of_any_week=True):
        return redirect(reverse("review:dealt", args=[project.slug, case.pk]) + filters.query)

    week = filters.chosen.get("week") or first_week(project.cases.all())
    context = {
        "flow": "review:queue",
        "filters": filters,
        "left": leftovers(dealer),
        "week": week,
        "progress": week and goal_progress(project, week),
        "can_undo": can_undo(request),
    }
    return render(request, "review/empty.html", context)


@project_view(Role.REVIEWER)
@never_cache
def disputes(request: ProjectRequest) -> HttpResponse:
    filters = CaseFilter(request.GET, request.project, request.member)
    filters.check()
    disputed = filters.cases().filter(status=Case.Status.DISPUTED).order_by("-week", "lot")
    if case := disputed.filter(~judged_by(request.member)).first():
        return redirect(reverse("review:dispute", args=[request.project.slug, case.pk]) + filters.query)
    context = {
        "flow": "review:disputes",
        "filters": filters,
        "own_disputes": disputed.count(),
        "can_undo": can_undo(request),
    }
    return render(request, "review/empty.html", context)
