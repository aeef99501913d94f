"""Searches that covered only a part of the store."""

import json

import pytest

from tests.support.events import send, story, work
from tests.support.spans import KIND, events
from tests.support.traces import chat, post, span
from triage.intake.models import Recall

FOUND = json.dumps([{"id": "m0", "text": "Plays the oboe"}])


def search(arguments, name="search_memory", **where):
    given = json.dumps({"query": "dinner", "limit": 1} | arguments)
    return span("t", name, {KIND: "TOOL", "input.value": given, "output.value": FOUND}, **where)


def is_filtered(*spans):
    (recall,) = events(spans, "recall")
    return recall.get("filtered", False)


@pytest.mark.parametrize(("arguments", "is_sure"), [({}, True), ({"filter": {"topic": "music"}}, False)])
def test_why_a_filtered_search_missed_the_fact_is_not_sure(project, with_token, arguments, is_sure):
    day = 14 * 86400
    send(project, [one for one in story() if one.get("id") not in ("q", "a") and one["type"] != "recall"])
    owner = {"user.id": "ines", "session.id": "ines/now"}
    answer = chat(["What should I cook for dinner?"], "A seared steak is quick.") | owner
    post(with_token(), [search(arguments, start=day), span("t", "chat", answer, start=day + 1)])
    work(project)
    suggestion = project.cases.get().suggestion
    assert (suggestion.cause, suggestion.sure) == ("below_cutoff", is_sure)


def test_a_search_that_was_stored_without_the_mark_is_no_new_one(project, with_token, monkeypatch):
    sender, spans = with_token(), [search({"run_id": "r1"})]
    with monkeypatch.context() as earlier:
        earlier.setattr("triage.importers.traces.operations.is_filtered", lambda arguments: False)
        post(sender, spans)
    project.traces.all().delete()
    post(sender, spans)
    assert Recall.objects.count() == 1


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"user_id": "ines", "filter": None, "offset": 0}, False),
        ({"filters": {"AND": [{"user_id": "ines"}, {"tenantId": {"$eq": "acme"}}]}}, False),
        ({"query_filter": {"must": [{"key": "user_id", "match": {"value": "ines"}}], "should": None}}, False),
        ({"filters": {"user_id": "ines", "run_id": "r1"}}, True),
        ({"kwargs": {"filters": {"OR": [{"user_id": "ines"}, {"archived": False}]}}}, True),
        ({"query_filter": {"must": [{"key": "topic", "match": {"value": "music"}}]}}, True),
        ({"run_id": "r1"}, True),
        ({"offset": 10}, True),
        ({"tags": ["music"]}, True),
    ],
    ids=str,
)
def test_a_filter_counts_unless_it_only_names_the_owner(arguments, expected):
    assert is_filtered(search(arguments)) == expected


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"db.chroma.query.where": "{'user_id': 'ines'}"}, False),
        ({"db.chroma.query.where": "{'topic': 'music'}"}, True),
        ({"db.milvus.search.filter": 'user_id == "ines"'}, False),
        ({"db.milvus.search.filter": 'user_id == "ines" and year > 2025'}, True),
        ({"pinecone.query.filter": '{"topic": "music"}'}, True),
    ],
    ids=str,
)
def test_a_vector_stores_filter_counts_for_the_tool_around_it(attributes, expected):
    hit = {"name": "db.query.result", "attributes": []}
    query = span("t", "query", attributes, parent="search_memory", events=[hit])
    assert is_filtered(search({}), query) == expected
