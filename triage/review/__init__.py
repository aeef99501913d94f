"""Evidence, the attribution table, the queue and verdicts."""
