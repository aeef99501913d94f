"""Set versions, runs and fixes."""
