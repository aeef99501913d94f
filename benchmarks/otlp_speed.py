"""Spans a second, from the first request until every exchange is committed, harvested and suggested.

    python -m benchmarks.otlp_speed [--exchanges 5000] [--turns 4] [--postgres URL]

Each exchange is a root, a memory search and a model call with its history. One in twenty is a correction.
"""

import argparse
import json
import time
from tempfile import TemporaryDirectory

from opentelemetry.proto.trace.v1.trace_pb2 import Span, TracesData

from tests.support.instance import Instance, settled

BATCH = 512
START = 1_777_885_200 * 10**9


def exchange(number: int, turns: int) -> list[Span]:
    session, start = number // turns, START + number * 10**10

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
            span_id=place.to_bytes(8),
            parent_span_id=b"" if place == 1 else (1).to_bytes(8),
            name=name,
            start_time_unix_nano=start + place * 10**8,
            end_time_unix_nano=start + (10**9 if place == 1 else (place + 1) * 10**8),
            attributes=[{"key": key, "value": {"string_value": text}} for key, text in texts.items()],
        )

    history = [said(role, at) for at in range(session * turns, number + 1) for role in ("user", "assistant")]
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


def requests(exchanges: int, turns: int) -> list[bytes]:
    spans = [span for number in range(exchanges) for span in exchange(number, turns)]
    batches = [spans[start : start + BATCH] for start in range(0, len(spans), BATCH)]
    return [
        TracesData(resource_spans=[{"scope_spans": [{"spans": one}]}]).SerializeToString() for one in batches
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exchanges", type=int, default=5000)
    parser.add_argument("--turns", type=int, default=4, help="Exchanges in a conversation.")
    parser.add_argument("--postgres", default="", help="A server's URL, for team mode.")
    options = parser.parse_args()
    bodies, spans = requests(options.exchanges, options.turns), options.exchanges * 3
    with TemporaryDirectory() as folder, Instance(folder, postgres_url=options.postgres) as instance:
        instance.serve()
        instance.run("member", "add", "ada", "--role", "admin")
        api = instance.api("--member", "ada")
        settled(api)
        started = time.perf_counter()
        for body in bodies:
            api.post(
                "/v1/traces", content=body, headers={"Content-Type": "application/x-protobuf"}
            ).raise_for_status()
        committed = time.perf_counter() - started
        status = settled(api)
        queryable = time.perf_counter() - started
    print(f"{spans / committed:,.0f} spans/s committed, {spans / queryable:,.0f} queryable: {status}")


if __name__ == "__main__":
    main()
