"""Taking data out again: erasure, retention, and undoing an import."""
