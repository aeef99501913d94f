import pytest
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.store.postgres import PostgresStore

from evals.errors import TargetError
from evals.host.langgraph.store import open_store
from evals.host.settings import LangGraphSettings
from evals.runs.conformance import check_target
from evals.targets import open_target
from evals.targets.protocol import new_scope
from tests.evals.toy import ScopeLog, run_set
from tests.evals.toy import one_case as case_expecting
from tests.support.direct import target_over
from tests.support.embeddings import DIMENSIONS, bag_of_words
from tests.support.services import Postgres

# Like many projects, it has an `evals` of its own.
APP = """
from langgraph.store.memory import InMemoryStore
from evals.vectors import embed

def store():
    print("connecting with", __import__("os").environ["STORE_PASSWORD"])
    return InMemoryStore(index={"dims": 2, "embed": embed})
"""


@pytest.fixture
def store():
    index = {"dims": DIMENSIONS, "embed": lambda texts: [*map(bag_of_words, texts)], "fields": ["content"]}
    return InMemoryStore(index=index)


def adapter_over(store, **settings):
    return open_store(LangGraphSettings(store="app.py:store", **settings), lambda _: store)


def outcomes(adapter):
    return {one.check: one.outcome for one in check_target(target_over(adapter), ScopeLog())}


def texts(reply):
    return sorted(memory["text"] for memory in reply.get("memories") or reply["results"])


def test_it_conforms_in_all_that_a_store_can_do(store):
    found = outcomes(adapter := adapter_over(store, concurrency=4))
    assert [found.pop(check) for check in ("ingests a message", "answers a question")] == ["skipped"] * 2
    assert set(found.values()) == {"passed"}
    assert adapter.describe()["concurrency"] == 1


def test_child_namespaces_are_left_out_and_do_not_crowd_a_search(store):
    store.put(("memories", "ines"), "m1", {"content": "Drinks tea at noon daily"})
    for n in range(250):
        store.put(("memories", "ines", "drafts"), f"d{n}", {"content": "tea"})
    store.put(("memories", "ines"), "m2", {"content": "Rides a bicycle"})
    adapter = adapter_over(store)
    assert texts(adapter.list("ines")) == ["Drinks tea at noon daily", "Rides a bicycle"]
    assert texts(adapter.search("ines", "tea", 1, {})) == ["Drinks tea at noon daily"]
    assert texts(adapter.search("ines", "tea", 5, {"floor": 0.2})) == ["Drinks tea at noon daily"]


def test_with_no_index_a_search_is_skipped_rather_than_ranked():
    transport = target_over(adapter_over(InMemoryStore()))._transport
    assert run_set(case_expecting("recalled: [Porto]"), transport).results[0].outcome == "skipped"


def test_a_text_that_the_index_leaves_out_is_named(store):
    store.put(("memories", "ines"), "m1", {"fact": "Lives in Ghent"})
    with pytest.raises(TargetError, match="`text`, which is 'fact', is among its index's fields"):
        adapter_over(store, text="fact").search("ines", "Ghent", 1, {})


def test_the_namespace_and_the_path_of_the_text_are_the_apps(store):
    store.put(("acme", "ines@example_org", "facts"), "m1", {"content": {"content": "Lives in Ghent"}})
    layout = {"namespace": ["{scope}", "facts"], "separator": "/"}
    scope = "acme/ines@example.org"
    assert texts(adapter_over(store, dot="_", text="content.content", **layout).list(scope)) == [
        "Lives in Ghent"
    ]
    with pytest.raises(TargetError, match="set `dot`"):
        adapter_over(store, **layout).list(scope)
    with pytest.raises(TargetError, match="its keys are content"):
        adapter_over(store, dot="_", text="fact", **layout).list(scope)


@pytest.fixture(scope="module")
def url():
    with Postgres() as postgres:
        with PostgresStore.from_conn_string(postgres.url) as store:
            store.setup()
        yield postgres.url


def test_on_postgresql_a_read_extends_no_life_and_takes_no_longer_name(url):
    with PostgresStore.from_conn_string(url) as store:
        for user in ("u1", "u10"):
            store.put(("memories", user), "m1", {"content": f"Of {user}"}, ttl=60)
        expiries = "SELECT expires_at FROM store ORDER BY prefix"
        before = store.conn.execute(expiries).fetchall()
        adapter = open_store(LangGraphSettings(url=url), None)
        assert texts(adapter.list("u1")) == ["Of u1"]
        assert set(outcomes(adapter).values()) == {"passed", "skipped"}
        assert store.conn.execute(expiries).fetchall() == before


def test_on_postgresql_memories_written_at_one_moment_are_all_listed(url):
    with PostgresStore.from_conn_string(url) as store:
        for user, count, batch in (("ines", 600, 600), ("omar", 1200, 150)):
            for start in range(0, count, batch):
                keys = range(start, start + batch)
                store.batch([PutOp(("memories", user), f"m{n}", {"content": f"Fact {n}"}) for n in keys])
            assert len({one["id"] for one in adapter_over(store).list(user)["memories"]}) == count


@pytest.mark.parametrize("options", [{}, {"pipeline": True}, {"pool_config": {"max_size": 2}}])
def test_on_postgresql_scratch_memories_stay_out_of_the_live_tables_and_any_process_drops_them(url, options):
    scope, schemas = new_scope(), "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'badcase%'"
    with PostgresStore.from_conn_string(url, **options) as store, PostgresStore.from_conn_string(url) as app:
        adapter = adapter_over(store)
        adapter.seed(scope, [{"id": "m1", "text": "Has a cat"}])
        assert texts(adapter.list(scope)) == ["Has a cat"]
        assert app.search(("memories", scope)) == store.search(("memories", scope)) == []
        adapter_over(app).drop(scope)
        assert adapter.list(scope)["memories"] == app.conn.execute(schemas).fetchall() == []


def test_a_role_that_cannot_make_a_schema_is_told_what_to_grant(url):
    with PostgresStore.from_conn_string(url) as store:
        for statement in ("CREATE ROLE app", "GRANT ALL ON store TO app", "SET ROLE app"):
            store.conn.execute(statement)
        with pytest.raises(TargetError, match="GRANT CREATE"):
            adapter_over(store).seed(scope := new_scope(), [{"id": "m1", "text": "Has a cat"}])
        adapter_over(store).drop(scope)


def test_a_file_names_the_apps_own_store_and_its_output_is_masked(tmp_path, monkeypatch, capsys):
    (tmp_path / "evals").mkdir()
    (tmp_path / "evals/vectors.py").write_text("def embed(texts): return [[1, len(t)] for t in texts]")
    (tmp_path / "app.py").write_text(APP)
    (tmp_path / "store.toml").write_text(
        'adapter = "langgraph"\nstore = "app.py:store"\nnamespace = ["${STORE_PASSWORD}", "{scope}"]'
    )
    monkeypatch.setenv("STORE_PASSWORD", "open-sesame")
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with open_target("store.toml", folder=tmp_path) as target:
        assert run_set(case_expecting("stored: [Pip]"), target._transport).results[0].outcome == "passed"
    assert "connecting with ***" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("adapter = ", "is not TOML"),
        ('adapter = "zep"', "one of: mem0, mem0-server, langgraph"),
        ('adapter = "mem0-server"', "url must be"),
        ('adapter = "langgraph"\nconcurrency = 0', "concurrency must be at least 1"),
        ('adapter = "langgraph"\nanswer = 7', "answer: Input should be a valid string"),
        ('adapter = "mem0"', "either a .config. table"),
        ('adapter = "langgraph"\nnamespace = ["memories"]', "must hold {scope}"),
        ('adapter = "langgraph"\nnamespaces = []', "namespaces: unknown key"),
        ('adapter = "langgraph"\nurl = "${NO_SUCH_URL}"', "needs the environment variable NO_SUCH_URL"),
    ],
)
def test_a_faulty_file_says_what_to_change(tmp_path, text, reason):
    (tmp_path / "target.toml").write_text(text)
    with pytest.raises(TargetError, match=reason):
        open_target("target.toml", folder=tmp_path)


def test_it_serves_the_k_in_its_file_or_none(store):
    assert [target_over(adapter_over(store, k=k)).description.k for k in (8, None)] == [8, None]
