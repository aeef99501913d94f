"""Runs pytest twice, side by side: embedded, and in team mode on a throwaway PostgreSQL and Redis."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack

from tests.support.services import Missing, Postgres, Redis

NO_TESTS = 5
# Four processes keep two cores busy while some tests wait. More could use up PostgreSQL's connections.
IN_PARALLEL = ["--numprocesses=2", "--dist=loadgroup", "--no-loadscope-reorder"]


def main(arguments):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    plain = {name: value for name, value in os.environ.items() if not name.startswith("BADCASE_")}
    few = "--pdb" in arguments or any(".py" in argument for argument in arguments)
    pytest = [sys.executable, "-m", "pytest", "-q", *([] if few else IN_PARALLEL), *arguments]
    with ExitStack() as stack:
        team, skipped = None, None
        try:
            urls = {
                "BADCASE_DATABASE_URL": stack.enter_context(Postgres()).url,
                "BADCASE_REDIS_URL": stack.enter_context(Redis()).url,
            }
        except Missing as missing:
            skipped = missing
        else:
            log = stack.enter_context(tempfile.TemporaryFile("w+"))
            command = [*pytest, "-p", "no:cacheprovider"]
            team = subprocess.Popen(command, env=plain | urls, stdout=log, stderr=log)
            stack.callback(team.terminate)

        print("== Embedded mode: SQLite", flush=True)
        embedded = subprocess.call(pytest, env=plain)
        print("\n== Team mode: PostgreSQL and Redis", flush=True)
        if team is None:
            print(f"Skipped. {skipped}")
            return embedded or int(os.environ.get("CI") == "true")
        team.wait()
        log.seek(0)
        print(log.read(), end="")
        statuses = [status for status in (embedded, team.returncode) if status != NO_TESTS]
        return max(statuses, key=abs, default=NO_TESTS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
