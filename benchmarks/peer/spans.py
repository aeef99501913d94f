"""OTLP requests. An exchange is a root, a memory search and a model call with its history.

A conversation has four exchanges, and one exchange in twenty is a correction.
"""

import json
import time

from opentelemetry.proto.trace.v1.trace_pb2 import Span, TracesData

BATCH = 512
TURNS = 4
START = time.time_ns() - 24 * 3600 * 10**9  # Phoenix lists only recent spans.


def exchange(number: int) -> list[Span]:
    session, start = number // TURNS, START + number * 10**10

    def said(role: str, at: int) -> dict[str, object]:
        text = f"Try route {at}: it follows the river, and has a café half way."
        if role == "user":
            text = (
                "I already told you I live in Lyon." if at % 20 == 1 else f"Where shall I walk on day {at}?"
            )
        return {"role": role, "parts": [{"type": "text", "content": text}]}

    def span(place: int, name: str, attributes: dict[str, object]) -> Span:
        texts = {key: one if isinstance(one, str) else json.dumps(one) for key, one in attributes.items()}
        return Span(
            trace_id=(number + 1).to_bytes(16),
            span_id=(3 * number + place).to_bytes(8),
            parent_span_id=b"" if place == 1 else (3 * number + 1).to_bytes(8),
            name=name,
            start_time_unix_nano=start + place * 10**8,
            end_time_unix_nano=start + (10**9 if place == 1 else (place + 1) * 10**8),
            attributes=[{"key": key, "value": {"string_value": text}} for key, text in texts.items()],
        )

    history = [said(role, at) for at in range(session * TURNS, number + 1) for role in ("user", "assistant")]
    records = [
        {"id": f"m{rank}", "content": f"Likes park {rank}", "score": 1 - rank / 9} for rank in range(3)
    ]
    search = {"gen_ai.memory.query.text": "walks", "gen_ai.memory.records": records}
    chat = {"gen_ai.input.messages": history[:-1], "gen_ai.output.messages": history[-1:]}
    return [
        span(2, "search_memory", search | {"gen_ai.operation.name": "search_memory"}),
        span(3, "chat", chat | {"gen_ai.operation.name": "chat", "gen_ai.response.id": f"r{number}"}),
        span(1, "turn", {"user.id": f"user-{session // 5}", "session.id": f"session-{session}"}),
    ]


def requests(exchanges: int) -> list[bytes]:
    spans = [span for number in range(exchanges) for span in exchange(number)]
    batches = [spans[start : start + BATCH] for start in range(0, len(spans), BATCH)]
    return [
        TracesData(resource_spans=[{"scope_spans": [{"spans": one}]}]).SerializeToString() for one in batches
    ]
