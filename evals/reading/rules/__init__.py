"""The word rules."""
