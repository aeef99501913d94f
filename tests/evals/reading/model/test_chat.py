import pytest

from evals.reading.model.chat import ChatError, ChatModel, Completion, ModelDown, Request, Unreachable
from tests.support.model import scripted_model
from tests.support.ports import free_port

ASKED = Request("Reply with JSON.", {"text": "Hello"})


def asked(*replies, key=""):
    script = iter(replies)
    with scripted_model(lambda _: next(script, replies[-1])) as server:
        try:
            return ChatModel(server.url, "small", key).ask(ASKED), server
        except ChatError as error:
            return error, server


def test_it_sends_only_the_model_and_the_messages_and_none_of_the_apps_own_openai_settings(monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "the-apps-own")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: the-apps-own")
    reply, server = asked('{"ok": true}')
    assert reply == {"ok": True}
    assert server.requests == [{"model": "small", "messages": ASKED.messages, "authorization": None}]
    assert "the-apps-own" not in str(server.headers)


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again(status):
    reply, server = asked((status, {}), '{"ok": true}', key="sesame")
    assert (reply, [one["authorization"] for one in server.requests]) == ({"ok": True}, ["Bearer sesame"] * 2)


@pytest.mark.parametrize(("status", "kind"), [(400, ChatError), (401, ModelDown), (404, ModelDown)])
def test_a_refusal_gives_the_servers_reason_without_the_key(status, kind):
    error, _ = asked((status, {"error": {"message": "No such thing for sesame."}}), key="sesame")
    assert (type(error), str(error)) == (
        kind,
        f"The model's server answered {status}: No such thing for [key].",
    )


def test_a_server_that_is_not_a_model_or_is_not_there_says_so():
    assert "not a chat completion" in str(asked((200, {"hello": 1}))[0])
    with pytest.raises(Unreachable):
        ChatModel(f"http://127.0.0.1:{free_port()}/v1", "small").ask(ASKED)


def test_a_reply_that_the_server_cut_off_is_no_verdict():
    choice = {"finish_reason": "length", "message": {"content": 'Perhaps {"meets": true}, but wait'}}
    assert "cut off" in str(asked((200, {"choices": [choice]}))[0])


@pytest.mark.parametrize(
    "content",
    [
        '{"meets": false}',
        'Here it is:\n```json\n{"meets": false}\n```',
        '<think>Draft: {"meets": true}</think>\n{"meets": false}',
        'Draft: {"meets": true}</think>{"meets": false}',
    ],
)
def test_the_object_is_found_behind_prose_and_reasoning(content):
    assert Completion(content).as_object() == {"meets": False}


@pytest.mark.parametrize(
    "content",
    [
        "",
        "Yes.",
        '<think>Draft: {"meets": true}. But',
        'Let me see. <think>Draft: {"meets": true}. But',
        '{"meets": true} or rather {"meets": false}',
        '{"parts": [{"meets": true}, {"mee',
    ],
)
def test_a_draft_a_fragment_or_two_minds_are_no_verdict(content):
    with pytest.raises(ChatError):
        Completion(content).as_object()
