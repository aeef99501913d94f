"""The three verification steps of a case, looked up. See docs/evidence.md."""

from evals.diagnosis.evidence import NO_MEMORY, Choice, Evidence
from triage.review.gathering import gather, gather_all

__all__ = ["NO_MEMORY", "Choice", "Evidence", "gather", "gather_all"]
