"""Suggestions, the attribution table, the queue and verdicts."""
