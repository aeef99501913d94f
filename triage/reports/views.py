from django.http import HttpResponse
from django.shortcuts import render

from triage.harvest.models import Case
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role
from triage.projects.weeks import parse_week
from triage.reports.piles import count_piles, newest_week
from triage.review.queue import goal_progress


@project_view(Role.VIEWER)
def week(request: ProjectRequest) -> HttpResponse:
    project = request.project
    monday = parse_week(request.GET["week"]) if request.GET.get("week") else newest_week(project)
    if monday is None:
        return render(request, "reports/week.html", {"has_events": project.conversations.exists()})
    piles = count_piles(project, project.cases.filter(week=monday), request.member)
    weeks = project.cases.values_list("week", flat=True)
    context = {
        "week": monday,
        "earlier": weeks.filter(week__lt=monday).order_by("-week").first(),
        "later": weeks.filter(week__gt=monday).order_by("week").first(),
        "piles": piles,
        "most": max((pile.confirmed for pile in piles.piles), default=0) or 1,
        "progress": goal_progress(project, monday),
        "urgent": project.cases.filter(urgent=True, status=Case.Status.OPEN).count(),
    }
    return render(request, "reports/week.html", context)
