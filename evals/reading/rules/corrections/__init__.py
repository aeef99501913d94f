"""Finds the user turns that say that the assistant's memory failed. See docs/corrections.md."""

from evals.reading.rules.corrections.detector import detect
from evals.reading.rules.corrections.language import rules
from evals.reading.rules.corrections.values import Correction, Kind, Phrase, Phrasebook, Rule, Turn

__all__ = ["Correction", "Kind", "Phrase", "Phrasebook", "Rule", "Turn", "detect", "rules"]
