"""Finds the answers where memory failed, and opens a case for each."""
