"""How common each cause is in all traffic. Complaints are not a sample; the trace rules and the audit are."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from evals.figures import Figure
from triage.harvest.models import Case, Pick, Reading, Source
from triage.projects.models import Project
from triage.reports.piles import UNDECIDED
from triage.review.filters import has_metadata

LEAST_ANSWERS = 20
LEAST_AUDITED = 10
RULE_OF_CAUSE = {
    "incomplete_cascade": ("deleted", "deleted content"),
    "wrong_user": ("wrong_user", "another user's memory"),
    "stale_outranked": ("superseded", "a superseded memory"),
    "expired_dilution": ("expired", "an expired memory"),
    "duplicates_crowding": ("duplicates", "duplicates"),
    "below_floor": ("empty", "nothing from a filled store"),
    "slow_recall": ("slow", "slowly"),
}


@dataclass(frozen=True)
class Traffic:
    answers: int
    checked: Counter[str]
    """For each rule, the answers on which it could have fired."""
    tripped: Counter[str]
    audited: Counter[str]

    def by_rule(self, cause: str) -> tuple[Figure, str] | None:
        """The share of answers that tripped the cause's rule, and what they recalled."""
        if cause not in RULE_OF_CAUSE:
            return None
        rule, wording = RULE_OF_CAUSE[cause]
        if not self.tripped[rule]:  # Beside a confirmed pile, that means that the rule lacks its evidence.
            return None
        return Figure.rate(self.tripped[rule], self.checked[rule], minimum=LEAST_ANSWERS), wording

    def by_audit(self, cause: str) -> Figure:
        return Figure.rate(self.audited[cause], self.audited.total(), minimum=LEAST_AUDITED)


def answers_of(project: Project, chosen: dict[str, Any]) -> QuerySet[Reading]:
    """One reading for each answer, under those of the case filters that an answer can meet."""
    columns = {"release": "answer__release", "tenant": "conversation__tenant", "week": "week"}
    conditions = [Q(**{column: chosen[name]}) for name, column in columns.items() if name in chosen]
    if "meta" in chosen:
        conditions.append(has_metadata("answer", chosen["meta"]))
    return project.readings.filter(*conditions, lot__isnull=False)


def audited(cases: QuerySet[Case]) -> QuerySet[Case]:
    is_audit = Exists(Pick.objects.filter(answer=OuterRef("answer"), source=Source.AUDIT))
    return cases.filter(is_audit).exclude(status__in=UNDECIDED).exclude(stage="unknown")


def traffic_of(answers: QuerySet[Reading], cases: QuerySet[Case]) -> Traffic:
    total, checked, tripped = 0, Counter[str](), Counter[str]()
    counts = [Count("pk"), Count("results"), Count("ghosts"), Count("recall__latency_ms")]
    for rules, count, captured, with_history, timed in answers.values_list("rules").annotate(*counts):
        total += count
        checked.update(dict.fromkeys(["wrong_user", "duplicates", "empty"], captured))
        checked.update(dict.fromkeys(["deleted", "superseded", "expired"], with_history), slow=timed)
        tripped.update(dict.fromkeys(rules.split(), count))
    causes = audited(cases).order_by().values_list("cause").annotate(Count("pk"))
    return Traffic(total, checked | tripped, tripped, Counter(dict(causes)))
