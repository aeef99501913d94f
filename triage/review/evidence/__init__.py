"""The three verification steps of a case, looked up. See docs/evidence.md."""

from triage.review.evidence.gathering import gather, gather_all
from triage.review.evidence.shapes import NO_MEMORY, Choice, Evidence

__all__ = ["NO_MEMORY", "Choice", "Evidence", "gather", "gather_all"]
