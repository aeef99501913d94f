from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from triage.intake.models import ID_LENGTH
from triage.intake.uploads import accept_upload
from triage.jobs import sweeper
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role


class UploadForm(forms.Form):
    file = forms.FileField(error_messages={"required": "Choose a file to upload."})
    user = forms.CharField(
        label="User", required=False, max_length=ID_LENGTH, help_text="For conversations that name nobody."
    )


@project_view(Role.VIEWER, post=Role.ADMIN)
def data(request: ProjectRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        origin = accept_upload(project=request.project, member=request.member, **form.cleaned_data)
        return redirect("intake:import", request.project.slug, origin.pk)
    imports = Paginator(request.project.imports.order_by("-pk"), 25).get_page(request.GET.get("page"))
    return render(request, "intake/data.html", {"form": form, "page": imports})


@project_view(Role.VIEWER)
def import_detail(request: ProjectRequest, pk: int) -> HttpResponse:
    origin = get_object_or_404(request.project.imports, pk=pk)
    harvesting = request.project.jobs.filter(lane="cases").exclude(state="failed").exists()
    context = {
        "import": origin,
        "rejections": origin.rejections.order_by("pk"),
        "is_busy": not origin.is_finished or (harvesting and origin.source != origin.Source.API),
        "has_worker": sweeper.worker_is_alive(),
        "cases": request.project.cases.filter(answer__origin=origin).count(),
    }
    return render(request, "intake/import.html#progress" if request.htmx else "intake/import.html", context)
