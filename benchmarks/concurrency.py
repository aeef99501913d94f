"""How much of its allowed concurrency a stored replay uses on a target that takes 50 ms.

    python -m benchmarks.concurrency

A run is timed from being queued, through the API, to its stored scorecard.
"""

import time
from datetime import datetime
from tempfile import TemporaryDirectory

from benchmarks import idle
from tests.support.instance import Instance
from tests.support.services import Postgres, until

WAIT = 0.05


def replay_seconds(instance: Instance, *, cases: int, stores: int, concurrency: int, wait: float) -> float:
    file = idle.write_set(instance.folder, cases=cases, stores=stores)
    instance.run("set", "import", file)
    api, name = instance.api("--member", "owner"), f"idle-{concurrency}"
    if name not in [one["name"] for one in api.get("/api/v1/targets").json()["items"]]:
        instance.run("target", "add", name, idle.ADDRESS, "--concurrency", concurrency)
    order = {"set": file.stem, "target": name, "options": {"wait": wait}}
    pk = api.post("/api/v1/replays", json=order).raise_for_status().json()["id"]
    times = f"SELECT created, finished FROM replay_run WHERE id = {pk} AND gate = 'pass'"
    until(lambda: instance.sql(times), seconds=600, pause=0.5)
    created, finished = (datetime.fromisoformat(str(one)) for one in instance.sql(times)[0])
    return (finished - created).total_seconds()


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
