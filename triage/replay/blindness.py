"""A test tells of its case's former cause, so it is withheld while that case is open again."""

from triage.harvest.models import Case
from triage.projects.models import Member
from triage.replay.models import RegressionCase
from triage.review.records import withheld_among


def withheld_tests(set_id: int, member: Member | None) -> set[str]:
    """The ids in the set of those whose case the member may yet judge blind."""
    blind = withheld_among(Case.objects.filter(regression_cases__set=set_id), member)
    return set(RegressionCase.objects.filter(set=set_id, case__in=blind).values_list("key", flat=True))
