"""Cases about the same fact, or the same question."""

from dataclasses import dataclass

from django.db.models import Count, Max, Q, QuerySet

from evals.diagnosis.evidence import Evidence
from evals.hashing import hash64
from evals.text import gist
from triage.harvest.models import Case

GROUPINGS = ("fact", "question")
MOST_COUNTED = 200


@dataclass(frozen=True)
class CaseGroup:
    by: str
    newest: int
    cases: int
    users: int
    open: int


@dataclass(frozen=True)
class Company:
    """A group as one of its cases' pages mentions it. A large one is not counted to its end."""

    by: str
    cases: int
    users: int
    has_more: bool


def group_keys(evidence: Evidence) -> dict[str, int | None]:
    """People word one fact in many ways, so the memory that holds it names the group where there is one."""
    holder = next((memory.text for memory in evidence.memories if memory.holds), None)
    fact = gist(holder or (evidence.fact.text if evidence.fact else ""))
    question = gist(evidence.question.text if evidence.question else "")
    return {
        "fact_group": hash64(fact) if fact else None,
        "question_group": hash64(question) if len(question) > 1 else None,  # "Yes" is not a question.
    }


def alike(case: Case, by: str) -> QuerySet[Case]:
    key = getattr(getattr(case, "suggestion", None), f"{by}_group", None)
    return case.project.cases.filter(Q(pk=case.pk) if key is None else Q(**{f"suggestion__{by}_group": key}))


def company_of(case: Case) -> list[Company]:
    users = {by: list(alike(case, by).values_list("user", flat=True)[: MOST_COUNTED + 1]) for by in GROUPINGS}
    return [
        Company(by, min(len(some), MOST_COUNTED), len(set(some) - {None}), len(some) > MOST_COUNTED)
        for by, some in users.items()
        if len(some) > 1
    ]


def largest_groups(cases: QuerySet[Case], most: int) -> list[CaseGroup]:
    found = [group for by in GROUPINGS for group in _groups(cases, by, most)]
    # The same cases often share both their fact and their question.
    distinct = {(group.newest, group.cases, group.users): group for group in reversed(found)}
    return sorted(distinct.values(), key=lambda group: (-group.users, -group.cases, -group.newest))[:most]


def _groups(cases: QuerySet[Case], by: str, most: int) -> list[CaseGroup]:
    column = f"suggestion__{by}_group"
    counted = (
        cases.filter(**{f"{column}__isnull": False})
        .values(column)
        .annotate(
            newest=Max("pk"),
            size=Count("pk"),
            users=Count("user", distinct=True),
            open=Count("pk", filter=Q(status=Case.Status.OPEN)),
        )
        .filter(size__gt=1)
        .order_by("-users", "-size")
    )
    return [CaseGroup(by, row["newest"], row["size"], row["users"], row["open"]) for row in counted[:most]]
