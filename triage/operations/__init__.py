"""Work that crosses every step: settings, undoing an import, erasure, retention, backups and the demo."""
