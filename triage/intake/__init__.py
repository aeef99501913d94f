"""The event format, its readers, and the store's history."""
