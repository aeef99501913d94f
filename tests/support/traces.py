"""Model-written spans in OTLP's JSON form, and the ordinary way to send them."""

import hashlib
import json

from tests.support.events import START, work
from triage.intake.exchanges import load_transcripts

BASE = int(START.timestamp()) * 10**9


def hex_id(name, digits=32):
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:digits]


def value(plain):
    match plain:
        case bool():
            return {"boolValue": plain}
        case int():
            return {"intValue": str(plain)}
        case float():
            return {"doubleValue": plain}
        case list():
            return {"arrayValue": {"values": [value(item) for item in plain]}}
        case dict():
            return {"kvlistValue": {"values": pairs(plain)}}
    return {"stringValue": plain}


def pairs(attributes):
    return [{"key": key, "value": value(plain)} for key, plain in attributes.items()]


def nanos(seconds):
    return str(BASE + round(seconds * 10**9))


def span(trace, name, attributes=None, *, parent="root", start=0, end=None, **fields):
    return {
        "traceId": hex_id(trace),
        "spanId": hex_id(name, 16),
        "parentSpanId": hex_id(parent, 16) if parent != name else "",
        "name": name,
        "startTimeUnixNano": nanos(start),
        "endTimeUnixNano": nanos(start + 1 if end is None else end),
        "attributes": pairs(attributes or {}),
        **fields,
    }


def log(name, attributes=None, *, body=None, trace="", span="chat", time=0):
    record = {"eventName": name, "timeUnixNano": nanos(time), "attributes": pairs(attributes or {})}
    ids = {"traceId": hex_id(trace), "spanId": hex_id(span, 16)} if trace else {}
    return record | ids | ({"body": value(body)} if body else {})


def evaluation(score, name="thumbs", **more):
    return {"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.value": float(score), **more}


def chat(turns, answer):
    """The turns alternate, and the last is the user's."""
    roles = ["user", "assistant"] * len(turns)

    def messages(said):
        return json.dumps(
            [{"role": role, "parts": [{"type": "text", "content": text}]} for role, text in said]
        )

    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": messages(zip(reversed(roles[: len(turns)]), turns, strict=True)),
        "gen_ai.output.messages": messages([("assistant", answer)]),
    }


def memory(operation, *texts):
    records = [{"id": hex_id(text, 4), "content": text, "score": 0.5} for text in texts]
    return {"gen_ai.operation.name": operation, "gen_ai.memory.records": json.dumps(records)}


def exchange(trace, turns, answer, *, start=0, user="ines", session="s1", found=("Plays the oboe",)):
    """Three spans, of which only the root says whose they are."""
    owner = {key: name for key, name in {"user.id": user, "session.id": session}.items() if name}
    return [
        span(trace, "search", memory("search_memory", *found), start=start + 1),
        span(trace, "chat", chat(turns, answer) | {"gen_ai.response.id": f"r-{trace}"}, start=start + 2),
        span(trace, "root", owner, start=start, end=start + 6),
    ]


def request(items):
    spans, logs = [one for one in items if "name" in one], [one for one in items if "name" not in one]
    return ({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]} if spans else {}) | (
        {"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]} if logs else {}
    )


def post(client, items):
    for key, body in request(items).items():
        route = "/v1/traces" if key == "resourceSpans" else "/v1/logs"
        reply = client.post(route, {key: body}, content_type="application/json")
        assert (reply.status_code, reply.json()) == (200, {})


def transcripts(project):
    work(project)
    keys = dict(project.conversations.values_list("pk", "key"))
    return {keys[pk]: transcript for pk, transcript in load_transcripts(keys).items()}


def said(project):
    return {key: [one.text for one in found.messages] for key, found in transcripts(project).items()}
