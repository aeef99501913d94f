"""Recall health: read-only figures from what was recorded, and findings in words."""
