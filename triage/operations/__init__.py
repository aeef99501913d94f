"""Running an instance: settings, backups, metrics and the demo."""
