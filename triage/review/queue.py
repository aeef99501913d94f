"""Deals cases to reviewers so that what they judge is a fair sample of each source."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from math import sqrt
from typing import Any

from django.db import models, transaction
from django.db.models import Count, Exists, F, Func, OuterRef, Q, QuerySet, Subquery, When
from django.utils import timezone

from evals.errors import Conflict
from triage.harvest.models import Case
from triage.projects.members import reviewers_of
from triage.projects.models import Member, Project
from triage.review import review_states
from triage.review.blindness import judged_by
from triage.review.models import STEPS, ReviewState, Verdict


@dataclass(frozen=True)
class Queue:
    """One member's queue. With `only` it is filtered, and no part of the draw unless it `keeps_the_draw`."""

    project: Project
    member: Member
    only: QuerySet[Case] | None = None
    keeps_the_draw: bool = False

    def cases(self) -> QuerySet[Case]:
        return self.project.cases.all() if self.only is None else self.only.order_by()


@dataclass(frozen=True)
class Leftovers:
    """Why a queue has nothing to deal."""

    held: int
    assigned: int
    awaiting_others: int
    skipped: int
    disputed: int
    outside: int


def claim(queue: Queue, *, skipped_too: bool = False, urgent_of_any_week: bool = False) -> Case | None:
    """The member's next case, under a lease. Until they finish or skip it, that stays the same case."""
    member, now = queue.member, timezone.now()
    mine = member.review_states.filter(case__project=queue.project)
    for case in queue.cases().filter(pk__in=mine.filter(until__gt=now).values("case")):
        if review_states.hold(case=case, member=member):
            return case

    available = _available(queue)
    unskipped = available.exclude(pk__in=mine.exclude(skipped=None).values("case"))
    lost: list[int] = []
    drawn = queue.only is None or queue.keeps_the_draw
    pools = [unskipped.filter(urgent=True)] if urgent_of_any_week else []
    for pool in [*pools, unskipped, *([available] if skipped_too else [])]:
        while case_pk := _next(queue, pool.exclude(pk__in=lost)):
            with suppress(Conflict), transaction.atomic():
                dealt = queue.project.cases.filter(pk=case_pk).first()
                if dealt and review_states.hold(case=dealt, member=member, drawn=drawn):
                    review_states.release_others(case=dealt, member=member)
                    return dealt
            lost.append(case_pk)  # Another reviewer took it first, or harvest withdrew it.
    return None


def sources_by_need(sizes: Mapping[str, int], dealt: Mapping[str, int]) -> list[str]:
    """Each source is sampled in proportion to the square root of its size, and every one is sampled early.

    Plain proportion would let a flood of thumbs-down crowd out the rest. Reports weigh each back by its size.
    """
    return sorted(
        sizes, key=lambda source: (dealt.get(source, 0) / sqrt(sizes[source]), -sizes[source], source)
    )


def first_week(cases: QuerySet[Case]) -> date | None:
    """The newest. Cases dated in the future come from a wrong clock, and wait for all the others."""
    weeks = cases.order_by("-week").values_list("week", flat=True)
    newest = cases.order_by("-week").values_list("week", "time").first()
    if newest is None or newest[1] <= timezone.now():
        return newest[0] if newest else None
    return weeks.filter(time__lte=timezone.now()).first() or weeks.last()


def _next(queue: Queue, pool: QuerySet[Case]) -> int | None:
    week = first_week(pool)
    if week is None:
        return None
    in_order = pool.filter(week=week).order_by("lot").values_list("pk", flat=True)
    if urgent := in_order.filter(urgent=True).first():
        return urgent
    sizes, dealt = Counter[str](), Counter[str]()
    strata = queue.project.cases.filter(week=week, urgent=False).values_list("source")
    for source, size, taken in strata.annotate(Count("pk"), taken=Count("pk", filter=Q(drawn=True))):
        sizes[source], dealt[source] = size, taken
    held = ReviewState.objects.filter(until__gt=timezone.now(), case__project=queue.project, case__week=week)
    dealt.update(held.filter(case__drawn=False).values_list("case__source", flat=True))
    for source in sources_by_need(sizes, dealt):
        if found := in_order.filter(source=source).first():
            return found
    return in_order.first()


def _available(queue: Queue) -> QuerySet[Case]:
    return _with_places(queue).filter(
        ~judged_by(queue.member), needed__gt=F("judged") + F("held") + F("reserved")
    )


def _with_places(queue: Queue) -> QuerySet[Any]:
    """The queue's open cases, with how many places each has and who has taken them."""
    verdicts = Verdict.objects.filter(case=OuterRef("pk"), replaced=None)
    leases = ReviewState.objects.filter(case=OuterRef("pk"), until__gt=timezone.now()).exclude(
        member=queue.member
    )
    by_assignee = Q(member=OuterRef("assignee"))
    keeps_a_place = Q(
        ~Q(assignee=queue.member),
        ~Exists(verdicts.filter(by_assignee)),
        ~Exists(leases.filter(by_assignee)),
        assignee__in=reviewers_of(queue.project).order_by(),
    )
    return (
        queue.cases()
        .filter(status=Case.Status.OPEN)
        .alias(
            needed=review_states.reviews_needed_in_sql(queue.project),
            judged=_count(verdicts),
            held=_count(leases),
            reserved=models.Case(When(keeps_a_place, then=1), default=0),
        )
    )


def _count(rows: QuerySet[Verdict] | QuerySet[ReviewState]) -> Subquery:
    count = Func("pk", function="COUNT", output_field=models.IntegerField())
    return Subquery(rows.order_by().annotate(count=count).values("count"))


def leftovers(queue: Queue) -> Leftovers:
    unjudged = _with_places(queue).filter(~judged_by(queue.member))
    in_queue = _available(queue).count()
    return Leftovers(
        held=unjudged.filter(needed__lte=F("judged") + F("held")).count(),
        assigned=unjudged.filter(reserved=1, needed=F("judged") + F("held") + 1).count(),
        awaiting_others=_with_places(queue).filter(judged_by(queue.member)).count(),
        skipped=in_queue,
        disputed=queue.cases().filter(status=Case.Status.DISPUTED).count(),
        outside=_available(Queue(queue.project, queue.member)).count() - in_queue,
    )


def goal_progress(project: Project, week: date) -> dict[str, Any]:
    """The goal counts confirmed memory faults. It is something to aim for, and never closes the queue."""
    counts = project.cases.filter(week=week).aggregate(
        faults=Count("pk", filter=Q(stage__in=STEPS)), open=Count("pk", filter=Q(status=Case.Status.OPEN))
    )
    return {**counts, "week": week, "goal": project.settings.weekly_goal}
