from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from evals.errors import Refused
from evals.runs.results import Outcome, totals
from triage.projects.access import ProjectRequest, project_view
from triage.projects.downloads import text_download
from triage.projects.models import Role
from triage.replay.auditing import record_run_export
from triage.replay.fixes.relapses import count_as_regressed, failing_again
from triage.replay.models import Run
from triage.replay.run_report import report_of
from triage.replay.runs import cancel_run, jobs_of, judge_again, record_of, start_run
from triage.replay.sets import find_set
from triage.replay.targets import find_target, usual_target
from triage.replay.views.launcher import listed_runs, run_form
from triage.replay.waiting import holdup


@project_view(Role.VIEWER)
def index(request: ProjectRequest) -> HttpResponse:
    sets = request.project.sets.annotate(newest=Max("versions__number"))
    context = {
        "sets": sets.order_by("name"),
        "targets": request.project.targets.all(),
        "page": Paginator(listed_runs(request.project), 25).get_page(request.GET.get("page")),
    }
    return render(request, "replay/index.html", context)


@project_view(Role.REVIEWER)
def new_run(request: ProjectRequest) -> HttpResponse:
    project = request.project
    sets, targets = list(project.sets.exclude(size=0)), list(project.targets.all())
    context: dict[str, Any] = {"sets": sets, "targets": targets}
    if not (sets and targets):
        return render(request, "replay/new_run.html", context)
    source = find_set(project, request.GET.get("set") or sets[0].name)
    target = find_target(project, request.GET.get("target") or str(usual_target(project)))
    context.update(source=source, target=target)
    given = request.POST.get("baseline", "")
    finished = listed_runs(project).exclude(finished=None)
    like = finished.filter(pk=int(given)).first() if given.isdecimal() else None
    try:
        form = run_form(source, target, request.POST if request.method == "POST" else None, like)
        context["form"] = form
        if form.is_valid():
            run = start_run(
                source=source,
                reach=form.reach(),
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
    run = get_object_or_404(listed_runs(request.project), pk=pk)
    if run.is_running or (run.cancelled and not request.htmx):
        return _in_progress(request, run)
    if request.htmx:
        return HttpResponseClientRefresh()
    relapses = [test.case.status for test in failing_again(run) if test.case]
    context = {
        "run": run,
        "report": report_of(run, page=request.GET.get("page"), member=request.member),
        "regressed": relapses.count("regressed"),
        "failing_again": relapses.count("fixed"),
    }
    if request.membership.can_review and run.target:
        context["form"] = run_form(run.version.set, run.target, None, run)
    return render(request, "replay/run.html", context)


def _in_progress(request: ProjectRequest, run: Run) -> HttpResponse:
    counts = {Outcome(outcome): n for outcome, n in run.results.values_list("outcome").annotate(Count("pk"))}
    context = {
        "run": run,
        "done": sum(counts.values()),
        "totals": totals(counts),
        "holdup": holdup(jobs_of(run)),
    }
    return render(request, "replay/run.html#progress" if request.htmx else "replay/run.html", context)


@project_view(Role.VIEWER)
def export_run(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(request.project.runs, pk=pk)
    saved = record_of(run).as_json()
    record_run_export(run, member=request.member)
    return text_download(f"run-{run.pk}.json", "application/json", saved)


@project_view(Role.REVIEWER)
@require_POST
def cancel(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(request.project.runs, pk=pk)
    cancel_run(run=run)
    return redirect(run.fix or run)


@project_view(Role.REVIEWER)
@require_POST
def judge(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(request.project.runs, pk=pk)
    return redirect(judge_again(run=run, member=request.member))


@project_view(Role.REVIEWER)
@require_POST
def mark_regressed(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(request.project.runs, pk=pk)
    messages.success(request, f"Marked {count_as_regressed(run=run)} case(s) as regressed.")
    return redirect(run)
