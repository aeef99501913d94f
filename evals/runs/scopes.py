"""Scratch scopes: named before use, written down, and dropped even after a crash."""

import contextlib
import getpass
import secrets
import tempfile
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout

from evals.errors import TargetError
from evals.sets import hash_of
from evals.targets.protocol import Target, new_scope


class ScopeLog(Protocol):
    """A lasting note of the scopes that may exist on a target. Only the runner's caller's thread uses it."""

    def record(self, scopes: Collection[str]) -> None: ...

    def release(self, scopes: Collection[str]) -> None: ...


def drop_all(target: Target, scopes: Collection[str]) -> list[str]:
    """Returns the scopes that are now gone."""
    dropped = []
    for scope in scopes if target.can("drop") else ():
        with contextlib.suppress(TargetError):
            target.drop(scope)
            dropped.append(scope)
    return dropped


class Scopes:
    """A stock of names recorded in one write, so that taking one costs nothing."""

    def __init__(self, target: Target, scope_log: ScopeLog, count: int) -> None:
        self._target = target
        self._scope_log = scope_log
        self._names = {new_scope() for _ in range(count)}
        self._unused = list(self._names)
        self._live: set[str] = set()
        self._lock = threading.Lock()
        scope_log.record(self._unused)

    def take(self) -> str:
        with self._lock:
            scope = self._unused.pop()
            self._live.add(scope)
            return scope

    def drop(self, scopes: Collection[str]) -> None:
        dropped = drop_all(self._target, scopes)
        with self._lock:
            self._live.difference_update(dropped)

    def settle(self) -> None:
        """Try once more to drop what is left. What still will not go stays in the log."""
        self.drop(list(self._live))
        self._scope_log.release(self._names - self._live)


class FileScopeLog:
    """For a replay with no database: a file in the temporary folder, locked while it is in use."""

    def __init__(self, address: str) -> None:
        self._folder = Path(tempfile.gettempdir()) / f"badcase-scopes-{hash_of(getpass.getuser())[:8]}"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._prefix = hash_of(address)[:16]
        self.path = self._folder / f"{self._prefix}-{secrets.token_hex(8)}.txt"
        self.outstanding: set[str] = set()
        self._lock = FileLock(self.path.with_suffix(".lock"))

    def record(self, scopes: Collection[str]) -> None:
        self._lock.acquire()
        self.outstanding.update(scopes)
        self.path.write_text("\n".join(self.outstanding))

    def release(self, scopes: Collection[str]) -> None:
        self.outstanding.difference_update(scopes)
        if self.outstanding:
            self.path.write_text("\n".join(self.outstanding))
        else:
            self.path.unlink(missing_ok=True)
        self._lock.release()
        Path(self._lock.lock_file).unlink(missing_ok=True)

    def drop_orphans(self, target: Target) -> None:
        """Drop what killed replays left on the same target. What will not go stays written down."""
        for path in self._folder.glob(f"{self._prefix}-*.txt"):
            lock = path.with_suffix(".lock")
            with contextlib.suppress(Timeout, FileNotFoundError):
                with FileLock(lock, timeout=0):
                    scopes = path.read_text().split()
                    if target.can("drop") and (left := set(scopes).difference(drop_all(target, scopes))):
                        path.write_text("\n".join(left))
                    else:
                        path.unlink()
                lock.unlink()
