"""Replaying a set against a target, judging what came back, and comparing runs."""
