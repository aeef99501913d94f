"""A test tells of its case's former cause, so it is withheld while that case is open again."""

from triage.harvest.models import Case
from triage.projects.models import Member
from triage.replay.models import RegressionCase
from triage.review.blindness import STILL_TO_JUDGE, judged_by


def withheld_tests(set_id: int, member: Member | None) -> set[str]:
    """The ids in the set of those whose case the member may yet judge blind."""
    if member is None:
        return set()
    blind = Case.objects.filter(~judged_by(member), regression_cases__set=set_id, status__in=STILL_TO_JUDGE)
    return set(RegressionCase.objects.filter(set=set_id, case__in=blind).values_list("key", flat=True))
