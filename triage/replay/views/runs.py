from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Max, QuerySet
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from evals.results import Outcome, totals
from triage.jobs import sweeper
from triage.jobs.models import Job
from triage.projects.access import ProjectRequest, project_view
from triage.projects.errors import Refused
from triage.projects.models import Project, Role, Target
from triage.replay.forms import RunForm
from triage.replay.models import Run, Set, Version
from triage.replay.run_report import report_of
from triage.replay.runs import jobs_of, record_of, start_run
from triage.replay.sets import find_set
from triage.replay.targets import Reach, description_of, find_target
from triage.replay.views.sets import download

_BASELINES_OFFERED = 20


def _runs(project: Project) -> QuerySet[Run]:
    heavy = "version__document", "version__set__document", "outside_baseline"
    return project.runs.select_related("version__set", "target").defer(*heavy)


@project_view(Role.VIEWER)
def index(request: ProjectRequest) -> HttpResponse:
    context = {
        "sets": request.project.sets.defer("document")
        .annotate(newest=Max("versions__number"))
        .order_by("name"),
        "targets": request.project.targets.all(),
        "page": Paginator(_runs(request.project), 25).get_page(request.GET.get("page")),
    }
    return render(request, "replay/index.html", context)


@dataclass(frozen=True)
class _Launcher:
    """What the form that starts a run is about."""

    source: Set | Version
    target: Target
    form: RunForm

    @classmethod
    def of(
        cls, source: Set | Version, target: Target, data: QueryDict | None, like: Run | None
    ) -> "_Launcher":
        stored = source.set if isinstance(source, Version) else source
        earlier = list(
            _runs(target.project).filter(version__set=stored).exclude(finished=None)[:_BASELINES_OFFERED]
        )
        if like is None:
            like = next((run for run in earlier if run.target == target), None)
        offered = description_of(target).options
        return cls(source, target, RunForm(data, offered=offered, earlier=earlier, like=like))


@project_view(Role.REVIEWER)
def new_run(request: ProjectRequest) -> HttpResponse:
    project = request.project
    sets, targets = list(project.sets.defer("document").exclude(size=0)), list(project.targets.all())
    context: dict[str, Any] = {"sets": sets, "targets": targets}
    if not (sets and targets):
        return render(request, "replay/new_run.html", context)
    source = find_set(project, request.GET.get("set") or sets[0].name)
    target = find_target(project, request.GET.get("target") or targets[0].name)
    context.update(source=source, target=target)
    given = request.POST.get("baseline", "")
    like = _runs(project).exclude(finished=None).filter(pk=int(given)).first() if given.isdecimal() else None
    try:
        launcher = _Launcher.of(source, target, request.POST if request.method == "POST" else None, like)
        context["launcher"] = launcher
        if launcher.form.is_valid():
            form = launcher.form
            run = start_run(
                source=source,
                reach=Reach.of(target),
                options=form.options(),
                repeats=form.cleaned_data["repeats"],
                baseline=form.earlier.get(form.cleaned_data["baseline"]),
                member=request.member,
            )
            return redirect(run)
    except Refused as refusal:
        context["problem"] = str(refusal)
    return render(request, "replay/new_run.html", context)


@project_view(Role.VIEWER)
def run_detail(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(_runs(request.project), pk=pk)
    if not run.finished:
        return _in_progress(request, run)
    if request.htmx:
        return HttpResponseClientRefresh()
    context = {"run": run, "report": report_of(run, page=request.GET.get("page"))}
    # A target that never described itself would be asked again here, and hold up the page.
    if request.membership.can_review and run.target and hasattr(run.target, "profile"):
        context["launcher"] = _Launcher.of(run.version.set, run.target, None, run)
    return render(request, "replay/run.html", context)


def _in_progress(request: ProjectRequest, run: Run) -> HttpResponse:
    counts = {Outcome(outcome): n for outcome, n in run.results.values_list("outcome").annotate(Count("pk"))}
    context = {
        "run": run,
        "done": sum(counts.values()),
        "totals": totals(counts),
        "has_worker": sweeper.worker_is_alive(),
        "parked": jobs_of(run).filter(state=Job.State.FAILED).first(),
    }
    return render(request, "replay/run.html#progress" if request.htmx else "replay/run.html", context)


@project_view(Role.VIEWER)
def export_run(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(request.project.runs, pk=pk)
    return download(record_of(run).as_json(), f"run-{run.pk}.json", "application/json")
