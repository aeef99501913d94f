"""A read-only look at a user's live store, from their case. It says nothing about what was true then."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.errors import TargetError
from evals.targets import Target
from triage.intake.values import storable
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role
from triage.replay.targets import Reach, live_scope

SECONDS = 15
DEPTH = 20
MOST_LISTED = 500


@project_view(Role.REVIEWER)
def store_now(request: ProjectRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(request.project.cases.select_related("user", "question"), pk=pk)
    targets = list(request.project.targets.all())
    query = storable(request.POST.get("query", case.question.text if case.question else ""))[:2000]
    chosen = next((target for target in targets if target.name == request.POST.get("target")), None)
    context: dict[str, Any] = {"case": case, "targets": targets, "chosen": chosen, "query": query}
    if chosen and case.user:
        try:
            with replace(Reach.of(chosen), timeout=SECONDS).open() as target:
                scope = live_scope(case.user)
                context |= _list(target, scope) if "list" in request.POST else _search(target, scope, query)
        except TargetError as error:
            context["error"] = str(error)
    return render(request, "replay/now.html", context)


def _search(target: Target, scope: str, query: str) -> dict[str, Any]:
    if not target.can("search"):
        raise TargetError("This target cannot search.")
    if not query.strip():
        raise TargetError("Type something to search for.")
    found = target.search(scope, query, k=DEPTH, time=None, options={})
    return {"heading": "Search results now", "found": found}


def _list(target: Target, scope: str) -> dict[str, Any]:
    if not target.can("list"):
        raise TargetError("This target cannot list a store.")
    listing = target.listing(scope)
    is_partial = not listing.complete or len(listing.memories) > MOST_LISTED
    return {"heading": "In the store now", "found": listing.memories[:MOST_LISTED], "is_partial": is_partial}
