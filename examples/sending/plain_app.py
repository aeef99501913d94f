"""An assistant with a list for a memory, which reports what it does. It needs only the standard library.

BADCASE_URL=http://127.0.0.1:8000 BADCASE_TOKEN=... python plain_app.py
"""

import json
import logging
import os
import time
import urllib.request
import uuid


def send(events: list[dict]) -> None:
    """Every event has an id, so sending it twice is safe. A failure never reaches the user."""
    request = urllib.request.Request(
        f"{os.environ['BADCASE_URL']}/api/v1/events",
        json.dumps(events).encode(),
        {"Authorization": f"Bearer {os.environ['BADCASE_TOKEN']}", "Content-Type": "application/json"},
    )
    try:
        with urllib.request.urlopen(request, timeout=5) as reply:
            for rejected in json.load(reply)["rejected"]:
                logging.warning("badcase rejected an event: %s", rejected["reason"])
    except OSError as error:
        logging.warning("badcase did not take the events: %s", error)


def event(type: str, **fields) -> dict:
    return {"type": type, "id": uuid.uuid4().hex, "time": time.time(), **fields}


def chat(store: list[dict], *, user: str, conversation: str, text: str) -> str:
    where = {"user": user, "conversation": conversation}
    question = event("message", role="user", text=text, **where)

    words = {word.strip(".,?!") for word in text.lower().split() if len(word) > 3}
    found = [memory for memory in store if words & set(memory["text"].lower().strip(".").split())][:3]
    recall = event("recall", query=text, k=3, results=found, store_size=len(store), **where)

    reply = f"I remember this: {found[0]['text']}" if found else "I have nothing on that yet."
    events = [question, recall, event("message", role="assistant", text=reply, **where)]

    if text.startswith("I ") and not text.endswith("?"):
        store.append({"id": uuid.uuid4().hex, "text": text})
        events.append(
            event("write", op="add", memory=store[-1]["id"], text=text, sources=[question["id"]], **where)
        )
    send(events)
    return reply


if __name__ == "__main__":
    memories: list[dict] = []
    first, second = uuid.uuid4().hex, uuid.uuid4().hex
    # A complete snapshot, even an empty one, lets badcase say later that a fact was never stored.
    send([event("snapshot", user="noor", complete=True, memories=memories)])
    for conversation, text in [
        (first, "I am allergic to peanuts."),
        (second, "Which snack should I pack?"),
        (second, "I already told you that I am allergic to peanuts."),
    ]:
        print(f"> {text}\n{chat(memories, user='noor', conversation=conversation, text=text)}")
