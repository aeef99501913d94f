"""Settings, URLs, the API root and the server."""
