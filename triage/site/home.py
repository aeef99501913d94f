"""The data folder. Nothing is created until something needs it."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

HOME = (
    Path(os.environ.get("BADCASE_HOME") or user_data_path("badcase", appauthor=False)).expanduser().resolve()
)


def create() -> Path:
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    return HOME


def lock(name: str) -> FileLock:
    """The system releases it when its holder ends, however that happens."""
    return FileLock(create() / f"{name}.lock")


def secret_key() -> str:
    path = HOME / "secret-key"
    with lock("secret-key"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text().strip()
