"""How common each cause is in all traffic. Complaints are not a sample; the trace rules and the audit are."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, QuerySet

from evals.diagnosis.table import TABLE
from evals.figures import Figure
from triage.harvest.models import Case, Measurement, Pick, Source
from triage.reports.periods import Period
from triage.reports.strata import DECIDED

LEAST_ANSWERS = 20
LEAST_AUDITED = 10
RECALLED = {
    "deleted": "deleted content",
    "wrong_user": "another user's memory",
    "superseded": "a superseded memory",
    "expired": "an expired memory",
    "duplicates": "duplicates",
    "empty": "nothing from a filled store",
    "slow": "slowly",
}
"""What an answer that tripped each trace rule recalled."""


@dataclass(frozen=True)
class TrafficCounts:
    answers: int
    checked: Counter[str]
    """For each rule, the answers on which it could have fired."""
    tripped: Counter[str]
    audited: Counter[str]

    def by_rule(self, cause: str) -> tuple[Figure, str] | None:
        """The share of answers that tripped the cause's rule, and what they recalled."""
        rule = TABLE[cause].trace_rule if cause in TABLE else ""
        if not self.tripped[rule]:  # Beside a confirmed pile, that means that the rule lacks its evidence.
            return None
        return Figure.rate(self.tripped[rule], self.checked[rule], minimum=LEAST_ANSWERS), RECALLED[rule]

    def by_audit(self, cause: str) -> Figure:
        return Figure.rate(self.audited[cause], self.audited.total(), minimum=LEAST_AUDITED)


def audited(cases: QuerySet[Case]) -> QuerySet[Case]:
    is_audit = Exists(Pick.objects.filter(answer=OuterRef("answer"), source=Source.AUDIT))
    return cases.filter(is_audit, status__in=DECIDED).exclude(stage="unknown")


def traffic_of(period: Period) -> TrafficCounts:
    total, checked, tripped = rule_counts(period.answers)
    for past in period.past_weeks.defer("cells"):
        total += past.answers
        checked.update(past.checked)
        tripped.update(past.tripped)
    causes = Counter[str]()
    for cases in (audited(period.cases_of_every_source), period.past_cases.filter(audited=True)):
        causes.update(dict(cases.values_list("cause").annotate(Count("pk"))))
    return TrafficCounts(total, checked | tripped, tripped, causes)


def rule_counts(answers: QuerySet[Measurement]) -> tuple[int, Counter[str], Counter[str]]:
    """How many answers there are, and for each rule on how many it could fire, and did."""
    total, checked, tripped = 0, Counter[str](), Counter[str]()
    counts = [Count("pk"), Count("results"), Count("ghosts"), Count("latency_ms")]
    for rules, count, captured, with_history, timed in answers.values_list("rules").annotate(*counts):
        total += count
        checked.update(dict.fromkeys(["wrong_user", "duplicates", "empty"], captured))
        checked.update(dict.fromkeys(["deleted", "superseded", "expired"], with_history), slow=timed)
        tripped.update(dict.fromkeys(rules.split(), count))
    return total, checked, tripped
