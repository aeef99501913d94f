"""The audit trail's page and its download."""

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render

from triage.projects import audit
from triage.projects.access import ProjectRequest, project_view
from triage.projects.downloads import csv_download
from triage.projects.models import Act, Role

PAGE = 50


def _acts(request: ProjectRequest) -> QuerySet[Act]:
    acts = request.project.acts.select_related("member")
    kind = request.GET.get("kind", "").replace("\0", "")
    return acts.filter(kind=kind) if kind else acts


@project_view(Role.ADMIN)
def trail(request: ProjectRequest) -> HttpResponse:
    context = {
        "page": Paginator(_acts(request), PAGE).get_page(request.GET.get("page")),
        "kinds": request.project.acts.order_by("kind").values_list("kind", flat=True).distinct(),
    }
    return render(request, "projects/audit.html", context)


@project_view(Role.ADMIN)
def export(request: ProjectRequest) -> HttpResponseBase:
    audit.record("exported the audit trail", project=request.project, member=request.member, detail="as CSV")
    acts = _acts(request).values_list("time", "member__name", "kind", "detail")
    rows = (
        {"time": time.isoformat(timespec="seconds"), "member": member, "act": kind, "detail": detail}
        for time, member, kind, detail in acts.iterator()
    )
    return csv_download("audit-trail", ["time", "member", "act", "detail"], rows)
