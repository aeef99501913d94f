"""From bytes to records: archives, encodings, JSON and tables. Nothing here knows an event."""
