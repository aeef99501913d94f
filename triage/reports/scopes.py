"""Which cases a pile is of, for those who name it without its page: a program, a command or a prompt."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from evals.errors import Refused
from triage.harvest.models import Case
from triage.projects.models import Member, Project
from triage.projects.weeks import week_name
from triage.replay.fixes import start_fix
from triage.replay.models import Fix
from triage.reports.periods import Period, newest_week
from triage.reports.piles import Pile, Piles, count_piles
from triage.review.causes import causes_of
from triage.review.filters import CaseFilter
from triage.review.models import Cause

SLICES = ("source", "release", "tenant", "meta")


def scope_of(asked: Mapping[str, Any], project: Project, member: Member | None) -> CaseFilter:
    """A period, which is the newest week unless one is given, and the slices that This week offers."""
    data = {name: asked[name] for name in ("week", "since", "until", *SLICES) if asked.get(name)}
    if data.keys() & {"since", "until"}:
        if "week" in data:
            raise Refused("Give either week, or since and until.")
    elif "week" not in data and (newest := newest_week(project)):
        data["week"] = week_name(newest)
    scope = CaseFilter(data, project, member)
    scope.check()
    return scope


def find_cause(project: Project, key: str) -> Cause:
    if cause := causes_of(project).get(key):
        return cause
    raise Refused(f"The project {project} has no cause {key!r}. See its piles with: badcase piles")


def start_fix_in(scope: CaseFilter, *, cause: str, set_name: str, take_in: bool = True) -> Fix:
    """With no cause, for the top pile. A fix under way gets the pile's newer cases only with `take_in`."""
    project = scope.project
    if cause:
        find_cause(project, cause)
    if not scope.chosen.keys() - {*SLICES}:
        raise Refused(f"No case in {project} yet. Bring in chats with: badcase import FILE")
    if not cause:
        cause = _top_cause_left(scope)
    pile, week = scope.cases().filter(cause=cause).order_by("pk"), scope.chosen.get("week")
    if not take_in and (fix := project.fixes.filter(cause=cause, week=week, verified=None).first()):
        return fix
    return start_fix(
        project=project, cause=cause, cases=pile, week=week, set_name=set_name, member=scope.member
    )


def _top_cause_left(scope: CaseFilter) -> str:
    """A pile keeps its rank once it is fixed, and is then passed over."""
    ranked = [pile.cause.key for pile in count_piles(Period.of(scope)).work]
    if not ranked:
        raise Refused("No memory fault is confirmed in that period. A person has to review cases first.")
    unfixed = scope.cases().exclude(status=Case.Status.FIXED)
    if cause := next((key for key in ranked if unfixed.filter(cause=key).exists()), None):
        return cause
    raise Refused("Every pile of that period is fixed. Try another week, or have more cases reviewed.")


def latest_fixes(project: Project, first: date | None) -> dict[str, Fix]:
    """Each cause's latest fix, unless it was verified before the period: then this pile has outlived it."""
    recent = project.fixes.exclude(verified__lt=project.midnight(first or date.min))
    return {fix.cause: fix for fix in recent.order_by("pk")}


def first_unverified(piles: Piles, fixes: dict[str, Fix]) -> Pile | None:
    """A pile keeps its rank once its fix is verified, but is no longer the one to work on."""
    done = {cause for cause, fix in fixes.items() if fix.state == Fix.State.VERIFIED}
    return next((pile for pile in piles.work if pile.cause.key not in done), None)
