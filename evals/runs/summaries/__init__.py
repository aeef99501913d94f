"""A run as plain text, Markdown or JUnit XML."""
