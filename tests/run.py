"""Runs pytest embedded, and then repeats a part of the tests on a throwaway PostgreSQL and Redis."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory

from tests.support.services import Missing, Postgres, Redis

PASSED, FAILED, NO_TESTS = 0, 1, 5
IN_PARALLEL = ["--dist=loadgroup", "--no-loadscope-reorder"]


def main(arguments):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    plain = {name: value for name, value in os.environ.items() if not name.startswith("BADCASE_")}
    is_quick = "--quick" in arguments
    few = "--pdb" in arguments or any(".py" in argument for argument in arguments)
    # Three processes keep two cores busy while some tests wait. In a quick run none waits.
    parallel = [] if few else [f"--numprocesses={2 if is_quick else 3}", *IN_PARALLEL]
    pytest = [sys.executable, "-m", "pytest", "-q", *parallel, *arguments]
    if is_quick:
        return subprocess.call(pytest, env=plain)

    with ExitStack() as stack:
        pytest.append(f"--notes={stack.enter_context(TemporaryDirectory())}")
        print("== Embedded mode: SQLite", flush=True)
        embedded = subprocess.call(pytest, env=plain)
        if embedded not in (PASSED, FAILED, NO_TESTS):
            return embedded

        print("\n== Team mode: PostgreSQL and Redis", flush=True)
        try:
            urls = {
                "BADCASE_DATABASE_URL": stack.enter_context(Postgres()).url,
                "BADCASE_REDIS_URL": stack.enter_context(Redis()).url,
            }
        except Missing as missing:
            print(f"Skipped. {missing}")
            return embedded or int(os.environ.get("CI") == "true")
        team = subprocess.call([*pytest, "-p", "no:cacheprovider"], env=plain | urls)
        return max((status for status in (embedded, team) if status != NO_TESTS), key=abs, default=NO_TESTS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
