"""Twelve weeks of made-up events, in order of time. More messages mean more users and busier weeks.

A user has five conversations of five exchanges, and ten memories. One answer in ten draws a complaint.
One more user, in every population, holds 20,000 memories.
"""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 3, 2, tzinfo=UTC)
WEEKS = 12
EXCHANGES, CONVERSATIONS = 5, 5
HOARDER, HOARD, HOARDERS_CONVERSATIONS = "hoarder", 20_000, 100
TOWNS = ["Lyon", "Ghent", "Porto", "Graz", "Leeds", "Turin", "Malmö", "Cork", "Split", "Basel"]
HOBBIES = ["chess", "sailing", "pottery", "jazz", "ferns", "tennis", "origami", "baking", "rowing"]
ERRANDS = ["a bakery", "a dentist", "a quiet park", "a bike shop", "a late cinema", "a language class"]


def write_events(path: Path, messages: int, *, prefix: str = "user") -> int:
    """Returns how many events there are."""
    count = 0
    with path.open("w") as file:
        for count, event in enumerate(_events(messages, prefix), 1):  # noqa: B007
            file.write(json.dumps(event) + "\n")
    return count


def _events(messages: int, prefix: str) -> Iterator[dict]:
    chance, conversations = random.Random(messages), messages // (2 * EXCHANGES)
    users = [f"{prefix}-{number}" for number in range(conversations // CONVERSATIONS)] * CONVERSATIONS
    if prefix == "user":
        users[:HOARDERS_CONVERSATIONS] = [HOARDER] * HOARDERS_CONVERSATIONS
        for number in range(HOARD):
            text = f"Talked about {HOBBIES[number % 9]} with friend {number} in {TOWNS[number % 10]}"
            yield _write(HOARDER, f"h{number}", text, START - timedelta(minutes=number + 1))
    chance.shuffle(users)
    towns: dict[str, str] = {}
    for number, user in enumerate(users):
        time = START + timedelta(weeks=WEEKS) * (number / (len(users) + 1))
        if is_new := user not in towns:
            towns[user] = chance.choice(TOWNS)
            yield _write(user, "town", f"Lives in {towns[user]}", time)
            yield from (_write(user, hobby, f"Enjoys {hobby} at weekends", time) for hobby in HOBBIES)
        complaint = [None, "correction", None, "feedback"][number % 4]
        yield from _conversation(f"{prefix}/{number}", user, towns[user], time, is_new, complaint, chance)


def _write(user: str, memory: str, text: str, time: datetime) -> dict:
    return {
        "type": "write",
        "user": user,
        "op": "add",
        "memory": memory,
        "text": text,
        "time": time.isoformat(),
    }


def _conversation(key, user, town, start, is_new, complaint, chance) -> Iterator[dict]:
    for turn in range(EXCHANGES):

        def event(type: str, second: int, turn: int = turn, **fields) -> dict:
            time = (start + timedelta(seconds=10 * turn + second)).isoformat()
            return {"type": type, "conversation": key, "user": user, "time": time, **fields}

        errand, elsewhere = chance.choice(ERRANDS), chance.choice([one for one in TOWNS if one != town])
        question = f"Could you find me {errand} that is open on day {chance.randint(1, 28)}?"
        if is_new and turn == 0:
            question = f"I live in {town}. {question}"
        if complaint == "correction" and turn == 3:
            question = f"I already told you I live in {town}."
        results = [
            {"id": hobby, "text": f"Enjoys {hobby} at weekends", "score": round(0.9 - rank / 10, 2)}
            for rank, hobby in enumerate(chance.sample(HOBBIES, 3))
        ]
        answer = f"There is {errand} by the station in {elsewhere}. It is well liked, and takes bookings."
        yield event("message", 1, id=f"q{turn}", role="user", text=question)
        yield event("recall", 2, query=question, k=3, results=results, latency_ms=chance.randint(20, 90))
        yield event("message", 3, id=f"a{turn}", role="assistant", text=answer)
        if complaint == "feedback" and turn == 2:
            yield event("feedback", 4, rating="down", expected=f"Somewhere in {town}")
