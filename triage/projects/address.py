"""Where people reach this instance, for the links that commands print and digests carry."""

import socket

from django.conf import settings

_FILE = settings.HOME / "address"


def announce(host: str, port: int) -> str:
    """Lets the server answer under the name that it listens on, and notes its URL for other commands."""
    if host in ("0.0.0.0", "::"):
        settings.ALLOWED_HOSTS += [socket.gethostname()]
        host = "127.0.0.1"
    host = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS += [host]
    _FILE.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _FILE.write_text(f"http://{host}:{port}")
    return base_url()


def base_url() -> str:
    return settings.PUBLIC_URL or (_FILE.read_text() if _FILE.exists() else "http://127.0.0.1:8000")
