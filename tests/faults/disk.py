"""A disk that a test can fill, without ever filling a real one."""

import os
import resource
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

SIZE = 256 << 20


class Disk:
    """A tmpfs of its own where mounting is allowed. Elsewhere, a folder and a limit on its writers' files."""

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="badcase-disk-"))
        mount = ["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "tmpfs", self.folder]
        may_mount = os.geteuid() == 0 and not os.environ.get("TEST_WITHOUT_MOUNTING")
        self.is_mounted = may_mount and subprocess.run(mount, capture_output=True).returncode == 0
        self.folder.chmod(0o1777)
        return self

    def __exit__(self, *_):
        if self.is_mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)
        shutil.rmtree(self.folder)

    @contextmanager
    def full(self, writers):
        """Gives the options with which a new process finds it full as well."""
        if self.is_mounted:
            ballast = self.folder / "ballast"
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                for _ in range(SIZE >> 20):
                    file.write(bytes(1 << 20))
            try:
                assert shutil.disk_usage(self.folder).free == 0
                yield {}
            finally:
                ballast.unlink()
        elif shutil.which("prlimit"):
            _limit(writers, "0")
            try:
                yield {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
            finally:
                _limit(writers, "unlimited")
        else:
            pytest.skip("A full disk can only be staged on Linux, with `prlimit` from util-linux.")


def children_of(pid):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            found += [int(status.parent.name)] if f"\nPPid:\t{pid}\n" in status.read_text() else []
    return found


def _limit(processes, size):
    """A process may end at any moment, so failures are ignored. The test sees whether writes are refused."""
    for parent in (process.pid for process in processes if process.poll() is None):
        owner = Path(f"/proc/{parent}").stat().st_uid  # PostgreSQL may run under an account of its own.
        for pid in _family(parent):
            subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={size}:"], user=owner, capture_output=True)


def _family(pid):
    yield pid  # Before its children are listed, so that one which starts meanwhile inherits the change.
    yield from children_of(pid)
