"""How much of its allowed concurrency a stored replay uses on a target that takes 50 ms.

    python -m benchmarks.concurrency

A run is timed from being queued to its stored scorecard.
"""

import json
import time
from datetime import datetime
from tempfile import TemporaryDirectory

from benchmarks import idle
from tests.support.instance import Instance
from tests.support.services import Postgres

WAIT = 0.05


def replay_seconds(instance: Instance, *, cases: int, stores: int, concurrency: int, wait: float) -> float:
    file, out = idle.write_set(instance.folder, cases=cases, stores=stores), instance.folder / "run.json"
    instance.run("set", "import", file)
    options = ["--concurrency", concurrency, "--option", f"wait={wait}", "--out", out]
    instance.run("replay", file.stem, "--target", idle.ADDRESS, *options)
    run = json.loads(out.read_text())
    return (datetime.fromisoformat(run["finished"]) - datetime.fromisoformat(run["started"])).total_seconds()


def report(title: str, instance: Instance, cases: int, stores: int, concurrency: int) -> float:
    seconds = replay_seconds(instance, cases=cases, stores=stores, concurrency=concurrency, wait=WAIT)
    share = cases * WAIT / concurrency / seconds
    print(f"{title}: {cases} cases, {stores} stores, {concurrency} at once, {seconds:.2f} s, {share:.0%}")
    return seconds


def main() -> None:
    with Postgres(durable=True) as postgres:
        for title, url in (("Embedded", ""), ("Team", postgres.url)):
            with TemporaryDirectory() as folder, Instance(folder, postgres_url=url) as instance:
                instance.serve()
                time.sleep(5)
                for cases, stores in ((500, 1), (500, 500), (2000, 2000)):
                    report(title, instance, cases, stores, 8)
                if instance.is_team:  # A worker does eight jobs at once.
                    one = report("One worker", instance, 2000, 160, 16)
                    instance.start("worker")
                    time.sleep(5)
                    two = report("Two workers", instance, 2000, 160, 16)
                    print(f"Two workers took {two / one:.2f} of the time of one.")


if __name__ == "__main__":
    main()
