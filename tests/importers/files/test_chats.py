import json

import pytest

from tests.support.events import work
from tests.support.files import bring, json_lines, of, read, zipped
from triage.intake.models import Conversation, Feedback, Message

HELLO = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
FOUND = [{"id": "m1", "memory": "Lives in Berlin", "score": 0.8}]


def said(found):
    return of("message", found, "role", "text")


def call(id, name, **arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def test_messages_give_their_text_and_memory_tools_give_recalls_and_writes():
    turns = [
        {"role": "developer", "content": "Be brief"},
        {"role": "user", "content": [{"type": "text", "text": "Bakeries?"}, {"type": "image_url"}]},
        {"role": "assistant", "content": None, "tool_calls": [call("1", "search_memory", query="city")]},
        {"role": "tool", "tool_call_id": "1", "content": json.dumps(FOUND)},
        {
            "role": "assistant",
            "content": "One moment",
            "tool_calls": [call("2", "add_memory", text="Likes bread")],
        },
        {"role": "tool", "tool_call_id": "2", "content": "ok"},
        {"role": "assistant", "content": "Try Berlin's", "id": "last"},
    ]
    found = read(json_lines([{"messages": turns, "user_id": 7, "label": False}]))
    assert said(found)[:2] == [("system", "Be brief"), ("user", "Bakeries?\n[image]")]
    results = [{"id": "m1", "text": "Lives in Berlin", "score": 0.8}]
    assert of("recall", found, "query", "results", "answer") == [("city", results, "last")]
    assert of("write", found, "user", "op", "text") == [("7", "add", "Likes bread")]
    assert of("feedback", found, "rating", "answer") == [("down", "last")]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"messages": HELLO}, indent=2),
        json.dumps({"data": [{"messages": HELLO}]}, indent=2),
        json.dumps(HELLO),
        json.dumps([HELLO]),
        json_lines([{"messages": HELLO[:1], "response": {"choices": [{"message": HELLO[1]}]}}]),
        json_lines([{"input": [{"type": "reasoning"}, *({"type": "message"} | turn for turn in HELLO)]}]),
        json.dumps(
            [{"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]}]
        ),
    ],
    ids=["pretty", "wrapped", "bare", "lists", "request log", "responses", "sharegpt"],
)
def test_one_conversation_in_each_dialect(content):
    assert said(read(content)) == [("user", "Hi"), ("assistant", "Hello")]


def test_sharegpt_pairs_a_call_with_its_observation_and_rejects_unknown_speakers():
    turns = [
        ("function_call", '{"name": "recall_memory", "arguments": {"q": "city"}}'),
        ("observation", "[]"),
    ]
    records = [
        [{"from": who, "value": value} for who, value in each] for each in (turns, [("narrator", "So")])
    ]
    found = read(json_lines({"conversations": each} for each in records))
    assert of("recall", found, "query", "results") == [("city", [])]
    assert of("rejected", found, "line") == [(2,)]


def test_history_that_a_log_of_requests_repeats_is_stored_once():
    more = [*HELLO, *HELLO]
    log = [
        {"session_id": "s", "created": 1776070800 + n, "messages": turns}
        for n, turns in enumerate([HELLO, more])
    ]
    assert len(said(read(json_lines(log)))) == 4


@pytest.mark.parametrize(("more", "filtered"), [({"user_id": "ines"}, None), ({"tags": ["food"]}, True)])
def test_a_search_of_a_part_of_the_store_is_marked(more, filtered):
    search = {"role": "assistant", "tool_calls": [call("1", "search_memory", query="city", **more)]}
    reply = {"role": "tool", "tool_call_id": "1", "content": json.dumps(FOUND)}
    found = read(json_lines([{"messages": [HELLO[0], search, reply, HELLO[1]]}]))
    assert of("recall", found, "query", "filtered") == [("city", filtered)]


def test_long_tool_output_is_cut_and_marked():
    [event] = read(json_lines([{"messages": [{"role": "tool", "content": "x" * 50_000}]}]))
    assert (len(event["text"]), event["trimmed"]) == (10_000, True)


@pytest.mark.parametrize(
    "file",
    [
        lambda word: json_lines([{"messages": [*HELLO, {"role": "user", "content": word}]}] * 2),
        lambda word: f"role,text\nuser,Hi\nassistant,Hello\nuser,{word}\nuser,{word}\n",
        lambda word: f"question,answer\nHi,{word}\nHi,{word}\n",
    ],
    ids=["messages", "rows", "pairs"],
)
def test_files_without_ids_import_once_and_never_share_a_conversation(project, file):
    first = bring(project, file("tea"))
    conversations = Conversation.objects.count()
    assert (first.duplicates, bring(project, file("tea")).accepted) == (0, 0)
    assert (
        bring(project, file("rye")).accepted
        == bring(project, file("tea"), user="jo").accepted
        == first.accepted
    )
    assert Conversation.objects.count() == 3 * conversations
    assert set(Conversation.objects.values_list("user__name", flat=True)) == {"me", "jo"}


def node(id, parent, role, content, second, **more):
    return {
        id: {"parentId": parent, "role": role, "content": content, "timestamp": 1776070800 + second, **more}
    }


DOWN = {"rating": -1, "reason": "not_factually_correct", "comment": "I moved"}
OUTPUT = [
    {"type": "function_call", "call_id": "1", "name": "search_memories", "arguments": '{"query": "city"}'},
    {
        "type": "function_call_output",
        "call_id": "1",
        "output": [{"type": "input_text", "text": json.dumps(FOUND)}],
    },
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "In Paris"}]},
]
TREE = (
    node("q", None, "user", "Where do I live?", 0)
    | node("bad", "q", "assistant", '<details type="reasoning">Hm</details>In Berlin', 1, annotation=DOWN)
    | node("dropped", "q", "assistant", "In Rome", 2)
    | node("good", "q", "assistant", "", 3, output=OUTPUT)
)
CHAT = {"id": "c", "user_id": "u", "chat": {"history": {"currentId": "good", "messages": TREE}}}
RATING = {"user_id": "u", "data": DOWN | {"rating": "-1"}, "meta": {"chat_id": "c", "message_id": "bad"}}


def test_open_webui_gives_the_branch_on_show_and_the_answers_that_were_rated():
    found = read(json.dumps([CHAT]))
    assert [text for role, text in said(found) if role != "tool"] == [
        "Where do I live?",
        "In Berlin",
        "In Paris",
    ]
    assert of("feedback", found, "answer", "rating", "comment") == [
        ("bad", "down", "Not factually correct: I moved")
    ]
    assert of("recall", found, "answer", "query", "trimmed") == [("good", "city", True)]


@pytest.mark.parametrize("rating", [RATING, RATING | {"snapshot": {"chat": CHAT}}])
def test_a_rating_in_both_exports_counts_once(project, rating):
    receipt = bring(
        project, zipped({"a-ratings.json": json.dumps([rating]), "chats.json": json.dumps([CHAT])})
    )
    work(project)
    assert (receipt.rejected, Feedback.objects.count(), Message.objects.count()) == ([], 1, 4)
    assert project.cases.get().answer.key == "bad"


def transcript(*lines):
    return json_lines(
        {"sessionId": "s", "uuid": f"u{n}", "cwd": "/src", "type": type, "message": {"content": content}}
        | more
        for n, (type, content, more) in enumerate(lines)
    )


def test_only_a_person_speaks_as_the_user_of_a_claude_code_transcript():
    queued = {"attachment": {"type": "queued_command", "prompt": "And tests"}}
    content = transcript(
        ("summary", "", {}),
        ("user", "<system-reminder>Be good</system-reminder>Use tabs", {}),
        ("user", "Use tabs", {"uuid": "u1"}),
        ("user", "Caveat", {"isMeta": True}),
        ("user", "From a hook", {"origin": {"kind": "hook"}}),
        ("user", "[Request interrupted by user]", {}),
        ("assistant", "", {"message": {"id": "r", "content": [{"type": "text", "text": "Yes."}]}}),
        ("assistant", "", {"message": {"id": "r", "content": [{"type": "text", "text": "Done."}]}}),
        ("attachment", "", queued),
        ("user", "Explore", {"isSidechain": True, "agentId": "x"}),
        ("user", "<command-name>/clear</command-name>", {}),
        ("user", "Afresh", {}),
    )
    found = read(content + '{"type": "assis')
    assert of("message", found, "conversation", "role", "text") == [
        ("s", "user", "Use tabs"),
        ("s", "assistant", "Yes.\nDone."),
        ("s", "user", "And tests"),
        ("s/agent-x", "system", "Explore"),
        ("s/u10", "user", "Afresh"),
    ]
    assert of("rejected", found, "line") == [(13,)]


def test_claude_codes_memory_files_give_writes_and_recalls():
    def used(name, path, reply="ok", failed=False, **given):
        use = {"type": "tool_use", "id": "t", "name": name, "input": {"file_path": path, **given}}
        result = {"type": "tool_result", "tool_use_id": "t", "content": reply, "is_error": failed}
        return ("assistant", [use], {}), ("user", [result], {})

    path = "/home/ida/.claude/projects/src/memory/style.md"
    found = read(
        transcript(
            *used("Write", path, content="Uses tabs"),
            *used("Write", path, failed=True, content="Refused"),
            *used("Write", "/src/memory/README.md", content="Source code"),
            *used("Edit", path, old_string="tabs", new_string="spaces"),
            *used("Read", path, "     1→Uses spaces"),
        )
    )
    assert of("write", found, "op", "text", "trimmed") == [
        ("add", "Uses tabs", None),
        ("reject", "Refused", None),
        ("update", "spaces", True),
    ]
    assert of("recall", found, "results") == [([{"id": path, "text": "Uses spaces"}],)]
