"""Sets up .venv with the pinned versions, and any extra that is named. Uses only the standard library."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"


def main(extra: str = "") -> None:
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(recipe + bytes(ROOT)).hexdigest()
    stamp = VENV / f"installed-{extra or 'default'}"
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two commands may start at once on a fresh clone.
        if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
            return
        print("Setting up .venv. This takes about a minute, once.", file=sys.stderr)
        if not PYTHON.exists() or not (VENV / "bin" / "pip").exists():
            advice = "On Debian and Ubuntu, install the python3-venv package."
            run([sys.executable, "-m", "venv", "--clear", str(VENV)], advice)
        project = f"{ROOT}[{extra}]" if extra else str(ROOT)
        pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--constraint", str(ROOT / "constraints.txt")]
        run([*pip, "--editable", project], "Check your connection to the package index, and try again.")
        # pip does not compile an editable project, and Python may be told not to keep what it compiles.
        run([str(PYTHON), "-m", "compileall", "-q", str(ROOT / "evals"), str(ROOT / "triage")], "")
        for done in {stamp, VENV / "installed-default"}:
            done.write_text(wanted)


def run(command: list[str], advice: str) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        print(f"{done.stdout}{done.stderr}\nThe set-up failed. {advice}", file=sys.stderr)
        raise SystemExit(2)


if __name__ == "__main__":
    main(*sys.argv[1:])
