from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from triage.privacy.undoing import plan_undo, request_undo
from triage.projects import audit
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role


@project_view(Role.ADMIN)
def undo_import(request: ProjectRequest, pk: int) -> HttpResponse:
    origin = get_object_or_404(request.project.imports, pk=pk)
    if "undo" in request.POST:
        with transaction.atomic():
            request_undo(origin=origin)
            audit.record(
                "undid an import", project=request.project, member=request.member, detail=f"import {pk}"
            )
        return redirect("importers:import", request.project.slug, pk)
    return render(request, "privacy/undo.html", {"import": origin, "plan": plan_undo(origin)})
