"""Doing one thing to several ticked cases, and saying which were left out."""

from collections.abc import Callable, Sequence

from django.contrib import messages
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from evals.errors import Conflict
from triage.harvest.models import Case
from triage.projects.access import ProjectRequest

MOST_EXPLAINED = 5


def ticked(request: ProjectRequest, cases: QuerySet[Case]) -> list[Case]:
    pks = [int(pk) for pk in request.POST.getlist("case") if pk.isdecimal() and len(pk) < 19]
    return list(cases.filter(pk__in=pks).order_by("pk"))


def do_to_each(
    request: ProjectRequest, cases: Sequence[Case], did: str, do: Callable[[Case], object]
) -> None:
    left = []
    for case in cases:
        try:
            do(case)
        except Conflict as conflict:
            why = str(conflict)
            left.append(why if why.startswith(f"Case {case.pk} ") else f"Case {case.pk}: {why}")
    if done := len(cases) - len(left):
        messages.success(request, f"{did} {done} case{pluralize(done)}.")
    for why in left[:MOST_EXPLAINED]:
        messages.error(request, why)
    if more := len(left[MOST_EXPLAINED:]):
        messages.error(request, f"{more} more {pluralize(more, 'case was,cases were')} left out too.")
