"""Finds the user turns that say that the assistant's memory failed. See docs/corrections.md."""

from evals.reading.rules.corrections.detector import detect
from evals.reading.rules.corrections.language import rules

__all__ = ["detect", "rules"]
