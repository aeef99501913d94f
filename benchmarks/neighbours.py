"""Scratch searches through both adapters, beside 30,000 live vectors under pgvector's HNSW index.

    python -m benchmarks.neighbours PATH/TO/POSTGRESQL/bin

It needs the `mem0` and `langgraph` extras, and a PostgreSQL with pgvector: it starts a throwaway server.
"""

import os
import random
import sys
import tempfile
from inspect import getsource
from pathlib import Path

import psycopg
from langgraph.store.postgres import PostgresStore

from evals.sets import Memory, Store
from evals.targets import open_target
from evals.targets.protocol import new_scope
from tests.support.embeddings import embeddings_server
from tests.support.mem0 import app_memory
from tests.support.services import Postgres

LIVE, SEEDED, SEARCHES, K, DIMENSIONS = 30_000, 600, 20, 5, 16
MEM0 = """
adapter = "mem0"

[config.vector_store]
provider = "pgvector"
config = {{ connection_string = "{url}", embedding_model_dims = {dimensions} }}

[config.embedder]
provider = "openai"
config = {{ openai_base_url = "{embedder}", api_key = "unused" }}
"""
LANGGRAPH = """
adapter = "langgraph"
url = "{url}"
index = {{ dims = {dimensions}, fields = ["content"], embed = "vectors.py:embed" }}
"""
RANDOM = f"(SELECT array_agg(random() - 0.5) FROM generate_series(n + 1, n + {DIMENSIONS}))::vector"
ROWS = f"FROM generate_series(1, {LIVE}) n"
FILL = f"""
SELECT setseed(0);
DROP INDEX mem0_hnsw_idx, store_vectors_embedding_idx; -- They are much quicker to build afterwards.
INSERT INTO mem0 SELECT gen_random_uuid(), {RANDOM},
    jsonb_build_object('user_id', 'u' || n % 50, 'data', 'Live') {ROWS};
INSERT INTO store (prefix, key, value) SELECT 'memories.u' || n % 50, n, '{{"content": "Live"}}' {ROWS};
INSERT INTO store_vectors SELECT 'memories.u' || n % 50, n, 'content', {RANDOM} {ROWS};
CREATE INDEX ON mem0 USING hnsw (vector vector_cosine_ops);
CREATE INDEX ON store_vectors USING hnsw (embedding vector_cosine_ops);
ANALYZE
"""
STATE = """
SELECT (SELECT count(*) FROM mem0), (SELECT count(*) FROM store),
       (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_namespace)
"""


def vector(text):
    chance = random.Random(text)
    raw = [chance.random() - 0.5 for _ in range(DIMENSIONS)]
    return [part / sum(one * one for one in raw) ** 0.5 for part in raw]


def embed(texts):
    return [vector(text) for text in texts]


def nearest(texts, query):
    return sorted(texts, key=lambda text: -sum(map(float.__mul__, vector(text), vector(query))))[:K]


def fill(url, embedder, database):
    with PostgresStore.from_conn_string(url, index={"dims": DIMENSIONS, "embed": embed}) as store:
        store.setup()
    model = {"provider": "openai", "config": {"openai_base_url": embedder, "api_key": "unused"}}
    vectors = {
        "provider": "pgvector",
        "config": {"connection_string": url, "embedding_model_dims": DIMENSIONS},
    }
    app_memory({"embedder": model, "llm": model, "vector_store": vectors}).vector_store.create_col()
    database.execute(FILL)


def measure(address, database):
    before, scope = database.execute(STATE).fetchone(), new_scope()
    texts = [f"memory{n}" for n in range(SEEDED)]
    with open_target(address, timeout=600) as target:
        target.seed(scope, Store(memories=tuple(Memory(text=text) for text in texts)))
        database.execute("ANALYZE")  # As autovacuum would, in a long replay.
        missed = 0
        for query in (f"query{n}" for n in range(SEARCHES)):
            found = target.search(scope, query, k=K, time=None, options={})
            missed += {one.text for one in found} != set(nearest(texts, query))
        print(f"{address}: {missed} of {SEARCHES} searches missed")
        print("  live tables unchanged:", database.execute(STATE).fetchone()[:2] == before[:2])
        print("  listed of a live user's 600:", len({one.id for one in target.listing("u1").memories}))
        target._transport._process.kill()
    with open_target(address) as target:
        target.drop(scope)
    print("  nothing left after a kill:", database.execute(STATE).fetchone() == before)


if __name__ == "__main__":
    postgres = Postgres()
    postgres.programs = Path(sys.argv[1]).resolve()
    with (
        tempfile.TemporaryDirectory() as folder,
        embeddings_server(vector) as embedder,
        postgres,
        psycopg.connect(postgres.url, autocommit=True) as connection,
    ):
        os.chdir(folder)
        Path("vectors.py").write_text(
            f"import random\n{DIMENSIONS = }\n{getsource(vector)}{getsource(embed)}"
        )
        fill(postgres.url, embedder, connection)
        for name, text in (("mem0.toml", MEM0), ("langgraph.toml", LANGGRAPH)):
            Path(name).write_text(text.format(url=postgres.url, embedder=embedder, dimensions=DIMENSIONS))
            measure(name, connection)
