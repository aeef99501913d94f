"""LoCoMo against real mem0 with a real embedder, through Celery on Redis, and then a sweep over k.

    python -m benchmarks.locomo_mem0 PATH/TO/locomo.json

It needs the `mem0` and `semantic` extras, and PostgreSQL and Redis installed: it starts throwaway servers.
mem0 gets its vectors from all-MiniLM-L6-v2, served on loopback as OpenAI's embeddings API.
"""

import json
import os
import sys
import tempfile
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from tests.support.embeddings import embeddings_server
from tests.support.instance import Instance
from tests.support.services import Postgres, until
from triage.jobs.startup import set_up_django

MODEL = "Xenova/all-MiniLM-L6-v2"
TARGET = """
adapter = "mem0"
folder = "mem0"

[config.embedder]
provider = "openai"
config = {{ openai_base_url = "{url}", api_key = "unused" }}

[config.vector_store]
provider = "qdrant"
config = {{ path = "qdrant", embedding_model_dims = 384 }}
"""
PATIENT = "--target", "mem0", "--timeout", "900"
LONG = {"timeout": 3600}


def main(locomo, instance):
    imported = instance.run("set", "import", locomo, "--name", "locomo", "--no-answers")
    print(imported.stdout, imported.stderr, f"mem0 {version('mem0ai')}, {MODEL}", sep="", flush=True)
    instance.run("target", "add", "mem0", "mem0.toml")
    worker = instance.start("worker")
    instance.start("beat")
    # Until a worker has been seen, the command would do the work itself.
    count_beats = "manage", "shell", "-v0", "-c", "print(Heartbeat.objects.count())"
    until(lambda: int(instance.run(*count_beats).stdout), seconds=180)

    started = time.perf_counter()
    replaying = instance.start("replay", "locomo", *PATIENT, "--json")
    replaying.wait()
    run = json.loads(replaying.log.read_text().splitlines()[-1])
    print(f"Replay at k = 5: {time.perf_counter() - started:.0f} s")
    print({name: run[name] for name in ("passed", "failed", "errors", "skipped")})
    for name in ("evidence_recall", "tokens_per_question", "latency_p50_ms"):
        print(name, run["scorecard"][name])
    assert worker.poll() is None, worker.log.read_text()

    started = time.perf_counter()
    swept = instance.run("sweep", "locomo", *PATIENT, **LONG)
    print(swept.stdout, swept.stderr, f"Sweep: {time.perf_counter() - started:.0f} s", sep="")


def embedder(folder):
    """The one that the `semantic` extra uses. Its package needs Django set up."""
    os.environ["BADCASE_HOME"] = folder
    set_up_django()
    model = import_module("evals.reading.rules.embeddings").Embedder(MODEL)
    return lambda text: model._vector(text).tolist()


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        embeddings_server(embedder(folder)) as url,
        Postgres() as postgres,
        Instance(folder, postgres_url=postgres.url) as running,
    ):
        Path(folder, "mem0.toml").write_text(TARGET.format(url=url))
        main(Path(sys.argv[1]).resolve(), running)
