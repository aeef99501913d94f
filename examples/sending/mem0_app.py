"""An assistant on mem0 that reports its searches and its writes. It uses `send` from plain_app.py.

pip install mem0ai
OPENAI_API_KEY=... BADCASE_URL=http://127.0.0.1:8000 BADCASE_TOKEN=... python mem0_app.py
"""

import time
import uuid

from mem0 import Memory
from openai import OpenAI
from plain_app import event, send

K = 5
OPS = {"ADD": "add", "UPDATE": "update", "DELETE": "delete"}


def report_store(memory: Memory, user: str, most: int = 1000) -> None:
    """Once for each user. mem0 gives no total, so a listing is whole only if it is shorter than asked for."""
    listed = memory.get_all(filters={"user_id": user}, top_k=most, show_expired=True)["results"]
    memories = [{"id": one["id"], "text": one["memory"], "time": one.get("created_at")} for one in listed]
    send([event("snapshot", user=user, complete=len(listed) < most, memories=memories)])


def chat(memory: Memory, model: OpenAI, *, user: str, conversation: str, text: str) -> str:
    where = {"user": user, "conversation": conversation}
    question = event("message", role="user", text=text, **where)

    started = time.perf_counter()
    found = memory.search(text, filters={"user_id": user}, top_k=K)["results"]
    results = [
        {"id": one["id"], "text": one["memory"], "score": one["score"], "user": one.get("user_id")}
        for one in found
    ]
    latency = (time.perf_counter() - started) * 1000
    recall = event("recall", query=text, k=K, results=results, latency_ms=latency, **where)

    known = "\n".join(one["memory"] for one in found)
    messages = [
        {"role": "system", "content": f"You know this of the user:\n{known}"},
        {"role": "user", "content": text},
    ]
    reply = model.chat.completions.create(model="gpt-4.1-mini", messages=messages).choices[0].message.content
    answer = event("message", role="assistant", text=reply, **where)

    changes = memory.add([messages[1], {"role": "assistant", "content": reply}], user_id=user)["results"]
    writes = [
        event(
            "write",
            op=OPS.get(one["event"], "noop"),
            memory=one["id"],
            text=one["memory"],
            sources=[question["id"]],
            **where,
        )
        for one in changes
    ]
    send([question, recall, answer, *writes])
    return reply


def main(memory: Memory, model: OpenAI) -> None:
    report_store(memory, "noor")
    for text in ["I am allergic to peanuts.", "Which snack should I pack?"]:
        print(f"> {text}\n{chat(memory, model, user='noor', conversation=uuid.uuid4().hex, text=text)}")


if __name__ == "__main__":
    main(Memory(), OpenAI())
