from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from evals.errors import Conflict, Refused
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role
from triage.replay.decisions import confirm_answers, decide_answer
from triage.replay.drafts import add_case
from triage.replay.fix_report import fix_report
from triage.replay.fixes import (
    DraftTests,
    discard_fix,
    draft_missing,
    leave_out,
    refuse_while_drafting,
    rename_fix,
    replay_fix,
    settle_fix,
    start_fix,
    stop_drafting,
)
from triage.replay.forms import RunForm
from triage.replay.models import Fix
from triage.replay.targets import find_target, usual_target
from triage.replay.views.launcher import listed_runs
from triage.replay.waiting import holdup
from triage.review.causes import causes_of
from triage.review.filters import CaseFilter


@project_view(Role.VIEWER)
def index(request: ProjectRequest) -> HttpResponse:
    fixes = request.project.fixes.annotate(size=Count("cases")).order_by("-pk")
    page, causes = Paginator(fixes, 50).get_page(request.GET.get("page")), causes_of(request.project)
    rows = [(fix, causes.get(fix.cause)) for fix in page]
    return render(request, "replay/fixes.html", {"page": page, "rows": rows})


@project_view(Role.REVIEWER)
@require_POST
def new_fix(request: ProjectRequest) -> HttpResponse:
    pile = CaseFilter(request.POST, request.project, request.member)
    pile.check()
    fix = start_fix(
        project=request.project,
        cause=pile.chosen.get("cause", ""),
        cases=pile.cases().order_by("pk"),
        week=pile.chosen.get("week"),
        member=request.member,
    )
    return redirect(fix)


@project_view(Role.VIEWER, post=Role.REVIEWER)
def fix_detail(request: ProjectRequest, pk: int) -> HttpResponse:
    fix = get_object_or_404(request.project.fixes, pk=pk)
    if fix.state == Fix.State.DRAFTING:
        return _drafting(request, fix)
    if request.htmx:
        return HttpResponseClientRefresh()
    running = next((run for run in (fix.before, fix.after) if run and run.is_running), None)
    has_before = bool(fix.before and fix.before.finished)
    is_after = has_before and fix.state != Fix.State.STARTED and "again" not in request.GET
    context: dict[str, Any] = {"fix": fix, "running": running, "is_after": is_after}
    if request.method == "POST" and (fix.verified or running):
        reason = "This fix has been verified" if fix.verified else f"{running} is under way"
        messages.error(request, f"{reason}, so no replay was started.")
        return redirect(fix)
    context["shown_name"] = request.POST.get("shown_name", fix.name)
    if request.membership.can_review and not (fix.verified or running):
        try:
            context |= _run_form(request, fix)
            if "form" in context and context["form"].is_valid():
                _replay(request, fix, context["form"])
                return redirect(fix)
        except Refused as refusal:
            if isinstance(refusal, Conflict) and request.POST.get("name") != context["shown_name"]:
                context["shown_name"] = fix.name  # They have been told, so sending it again is meant.
            context["problem"] = str(refusal)
    context |= {
        "cause": causes_of(request.project).get(fix.cause),
        "report": fix_report(fix, request.member),
        "tries": listed_runs(request.project).filter(fix=fix).exclude(pk__in=[fix.before_id, fix.after_id]),
        "address": request.build_absolute_uri("/").rstrip("/"),
    }
    return render(request, "replay/fix.html", context)


def _drafting(request: ProjectRequest, fix: Fix) -> HttpResponse:
    if request.method == "POST":
        refuse_while_drafting(fix)
    size = fix.cases.count()
    context = {
        "fix": fix,
        "size": size,
        "done": size - fix.owed().count(),
        "holdup": holdup(DraftTests(fix.pk).jobs(request.project)),
    }
    if request.htmx:
        return render(request, "replay/fix_drafting.html#progress", context)
    context["cause"] = causes_of(request.project).get(fix.cause)
    return render(request, "replay/fix_drafting.html", context)


def _run_form(request: ProjectRequest, fix: Fix) -> dict[str, Any]:
    """It starts from the before run's options, so that whatever is changed is the only difference."""
    project, named = request.project, request.POST.get("target") or request.GET.get("target")
    target = find_target(project, named) if named else (fix.before and fix.before.target)
    target = target or usual_target(project)
    if target is None:
        return {}
    data = request.POST if request.method == "POST" else None
    form = RunForm(data, target=target, earlier=(), like=fix.before)
    return {"target": target, "targets": project.targets.all(), "form": form}


def _replay(request: ProjectRequest, fix: Fix, form: RunForm) -> None:
    # The form says which step it was shown for, since a teammate may have moved the fix on.
    is_after = request.POST.get("step") == "after"
    if is_after:
        rename_fix(fix=fix, name=request.POST.get("name", fix.name), shown=request.POST.get("shown_name"))
    replay_fix(
        fix=fix,
        is_after=is_after,
        reach=form.reach(),
        options=form.options(),
        repeats=form.cleaned_data["repeats"],
        member=request.member,
        shown=request.POST.get("progress"),
    )


@project_view(Role.REVIEWER)
@require_POST
def edit_fix(request: ProjectRequest, pk: int) -> HttpResponse:
    fix = get_object_or_404(request.project.fixes, pk=pk)
    action, number = request.POST.get("action"), request.POST.get("case", "")
    if action == "discard":
        discard_fix(fix=fix)
        messages.success(request, "The fix is discarded. Its tests and runs are kept.")
        return redirect("replay:fixes", request.project.slug)
    if action == "rename":
        rename_fix(fix=fix, name=request.POST.get("name", ""), shown=request.POST.get("shown_name"))
        return redirect(fix)
    if action == "stop_drafting":
        stop_drafting(fix=fix)
        return redirect(fix)
    if action == "draft_missing":
        return redirect(draft_missing(fix=fix))
    case = get_object_or_404(fix.cases, pk=int(number) if number.isdecimal() else None)
    if action == "leave_out":
        leave_out(fix=fix, case=case)
        messages.success(request, f"Case {case.pk} is left out of this fix, and stays in its pile.")
    elif action in ("confirm", "still_wrong"):
        confirm_answers(
            fix=fix,
            case=case,
            is_fixed=action == "confirm",
            shown=request.POST.get("progress", ""),
            overruling="overruling" in request.POST,
            member=request.member,
        )
    else:
        add_case(case=case, set_name=fix.set.name, expected=request.POST.get("expected", ""))
        settle_fix(fix=fix)
    return redirect(fix)


@project_view(Role.REVIEWER)
@require_POST
def decide(request: ProjectRequest, pk: int) -> HttpResponse:
    run, found = get_object_or_404(request.project.runs, pk=pk), request.POST.get("found")
    if found not in ("right", "wrong"):
        raise Refused("Say whether the answer is right or wrong.")
    key, shown = request.POST.get("id", ""), request.POST.get("answer", "")
    decide_answer(run=run, key=key, shown=shown, meets=found == "right", member=request.member)
    messages.success(
        request, "Saved. This run stays as it is. “Judge again” makes one that counts your decision."
    )
    return redirect(run)
