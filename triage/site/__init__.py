"""Settings, URLs, the API root and the command line."""
