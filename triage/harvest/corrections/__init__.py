"""Finds the user turns that say that the assistant's memory failed. See docs/corrections.md."""

from triage.harvest.corrections.detector import detect
from triage.harvest.corrections.language import rules
from triage.harvest.corrections.values import Correction, Kind, Phrase, Phrasebook, Rule, Turn

__all__ = ["Correction", "Kind", "Phrase", "Phrasebook", "Rule", "Turn", "detect", "rules"]
