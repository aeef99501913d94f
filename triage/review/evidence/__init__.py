"""The three verification steps of a case, looked up. See docs/evidence.md."""
