"""Regression sets and their replay, in plain Python."""
