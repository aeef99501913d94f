"""How fast a stored set replays, from queueing the run to its stored scorecard.

    python benchmarks/replay_speed.py

It uses a throwaway embedded database, and does the jobs in this process.
"""

import os
import tempfile
import time
from importlib import import_module
from pathlib import Path

from evals.setfile import build_set
from triage.site.main import set_up_django

CASES = 500
WAIT = 0.05
TARGET = """
import time

class Idle:
    def seed(self):
        pass

    def search(self, options):
        time.sleep(options["wait"])
        return ["Lives in Ghent"]

    def drop(self):
        pass
"""


def cases_over(stores):
    case = {"question": "Where do I live?", "expect": {"recalled": ["Ghent"]}}
    return build_set(
        {
            "name": f"over-{stores}",
            "stores": {f"s{n}": {"memories": ["Lives in Ghent"]} for n in range(stores)},
            "cases": [{"id": f"c{n}", "store": f"s{n % stores}", **case} for n in range(CASES)],
        }
    )


def main(home):
    (home / "idle.py").write_text(TARGET)
    set_up_django()
    runs, sets, targets = (import_module(f"triage.replay.{name}") for name in ("runs", "sets", "targets"))
    project = import_module("triage.site.cli.common").open_project("default")
    for wait, concurrency in ((0, 1), (WAIT, 8)):
        reach = targets.Reach(f"{home}/idle.py:Idle", concurrency=concurrency)
        for stores in (1, CASES):
            version = sets.import_set(project=project, content=cases_over(stores))
            started = time.perf_counter()
            run = runs.start_run(source=version, reach=reach, options={"wait": wait})
            runs.wait_for(run)
            seconds = time.perf_counter() - started
            assert run.totals["passed"] == CASES, run.totals
            share = f", {CASES * wait / concurrency / seconds:.0%} of the ideal" if wait else ""
            print(f"{wait * 1000:2.0f} ms, {concurrency} at once, {stores:3} stores: {seconds:.2f} s{share}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(BADCASE_HOME=home, BADCASE_DATABASE_URL="", BADCASE_REDIS_URL="")
        main(Path(home))
