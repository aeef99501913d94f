"""Each product, driven as its users would drive it."""

import os
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import psutil

from benchmarks.concurrency import replay_seconds
from tests.support.instance import Instance
from tests.support.ports import free_port
from tests.support.services import Postgres, until

# Timed like ours: the set is stored already, and imports are left out. It checks nothing, where we do.
EXPERIMENT = """
import sys, time
from phoenix.client import Client

client, count = Client(base_url=sys.argv[1]), int(sys.argv[2])
inputs = [{"question": "Where do I live?", "number": number} for number in range(count)]
outputs = [{"recalled": "Ghent"}] * count
dataset = client.datasets.create_dataset(name=sys.argv[3], inputs=inputs, outputs=outputs)
started = time.perf_counter()
ran = client.experiments.run_experiment(dataset=dataset, task=lambda input: "Lives in Ghent")
assert len(ran["task_runs"]) == count
print(time.perf_counter() - started)
"""


class Product(ExitStack):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.url, self.processes = url, list[subprocess.Popen]()
        self.client = self.enter_context(
            httpx.Client(base_url=url, timeout=300, trust_env=False, follow_redirects=True)
        )
        self.cookies = self.client.cookies
        self.callback(self.stop)

    def check_exchanges(self, exchanges: int) -> None:
        """That it made of the made-up spans what it should, if it makes anything of them."""

    def stop(self) -> None:
        while self.processes:
            parent = psutil.Process(self.processes.pop().pid)
            family = [*parent.children(recursive=True), parent]
            for process in family:
                process.kill()
            psutil.wait_procs(family, timeout=5)


class Phoenix(Product):
    def __init__(self, folder: Path, venv: Path) -> None:
        port = free_port()
        super().__init__(f"http://127.0.0.1:{port}")
        self.folder, self.programs = folder, venv.resolve() / "bin"
        self.sent = 0
        self.env = os.environ | {
            "PHOENIX_WORKING_DIR": str(folder),
            "PHOENIX_HOST": "127.0.0.1",
            "PHOENIX_PORT": str(port),
            "PHOENIX_TELEMETRY_ENABLED": "false",
            "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        }

    def start(self) -> None:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen([self.programs / "phoenix", "serve"], env=self.env, **quiet))
        until(lambda: self.client.get("/").is_success, seconds=300, ignore=httpx.TransportError)

    def sender(self) -> httpx.Client:
        return self.client

    def wait_until_queryable(self, spans: int) -> None:
        self.sent += spans
        deadline = time.monotonic() + 60 + spans / 10
        with closing(sqlite3.connect(f"file:{self.folder}/phoenix.db?mode=ro", uri=True)) as database:
            while database.execute("SELECT count(*) FROM spans").fetchone()[0] < self.sent:
                assert time.monotonic() < deadline, "Phoenix has not stored every span"
                time.sleep(0.5)

    def list_page(self) -> str:
        return f"{self.url}/projects/{self.client.get('/v1/projects/default').json()['data']['id']}/spans"

    def replay_seconds(self, cases: int, *, stores: int) -> float:
        """It has no stores, so they only name the data set."""
        command = [self.programs / "python", "-c", EXPERIMENT, self.url, str(cases), f"over-{stores}"]
        return float(subprocess.check_output(command, env=self.env, stderr=subprocess.DEVNULL).split()[-1])


class Badcase(Product):
    def __init__(self, folder: Path, *, is_team: bool = False) -> None:
        services = ExitStack()
        url = services.enter_context(Postgres(durable=True)).url if is_team else ""
        self.instance = services.enter_context(Instance(folder, postgres_url=url))
        super().__init__(self.instance.url)
        self.push(services)
        self.callback(self.stop)

    def start(self) -> None:
        instance = self.instance
        instance.workers.clear()
        self.client.get(instance.serve()).raise_for_status()
        self.processes += [instance.server, *instance.workers, *([instance.beat] if instance.is_team else [])]

    def sender(self) -> httpx.Client:
        return self.instance.api()

    def wait_until_queryable(self, spans: int) -> None:
        """Committed, harvested and suggested."""
        owed = "SELECT 1 FROM jobs_job WHERE lane = 'cases'"
        with self.instance.connect() as database:
            until(lambda: not database.execute(owed).fetchall(), seconds=60 + spans / 10)
        counts = "SELECT (SELECT count(*) FROM harvest_case), (SELECT count(*) FROM review_suggestion)"
        [(cases, suggestions)] = self.instance.sql(counts)
        assert cases == suggestions, "badcase has not suggested a cause for every case"

    def check_exchanges(self, exchanges: int) -> None:
        counts = "SELECT (SELECT count(*) FROM harvest_measurement), (SELECT count(*) FROM review_suggestion)"
        assert self.instance.sql(counts) == [(exchanges, (exchanges + 18) // 20)]

    def list_page(self) -> str:
        return f"{self.url}/p/default/cases/"

    def replay_seconds(self, cases: int, *, stores: int) -> float:
        return replay_seconds(self.instance, cases=cases, stores=stores, concurrency=1, wait=0)
