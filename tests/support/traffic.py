"""Generated traffic for twelve weeks, healthy unless a fault is planted in it."""

import random
from datetime import timedelta

from tests.support.events import START, at, message

DAYS = 84
FACTS = ["bees", "chess", "sailing", "pottery", "jazz", "ferns", "tennis", "origami"]


def traffic(seed, fault=None, *, a_day=3):
    chance = random.Random(seed)
    users = [("north", "ana"), ("north", "ben"), ("south", "cy"), ("south", "di")]
    owned = FACTS + [f"topic {number}" for number in range(30 if fault == "dead_memories" else 0)]
    for tenant, user in users:
        for fact in owned:
            yield write(tenant, user, "add", 0, memory=fact, text=f"Enjoys {fact}")
    for week in range(12):
        yield write(
            "north",
            "",
            "add",
            week * 7,
            memory=f"policy {week}",
            text=f"Offer {week}",
            valid_to=at(week * 7 + 7),
        )

    for day in range(1, DAYS):
        for number in range(a_day):
            (tenant, user), name, is_late = chance.choice(users), f"c{day}.{number}", day > 63
            results = [
                {"id": fact, "score": chance.uniform(0.5, 0.9)}
                for fact in chance.sample(FACTS, chance.randint(1, 4))
            ]
            recall = {
                "k": 4,
                "floor": 0.3,
                "floor_dropped": 0,
                "latency_ms": chance.uniform(20, 80),
                "results": results,
            }
            keyword = 0.9 if fault == "failing_embedder" and is_late else 0.3
            if chance.random() < (0.7 if fault == "broken_write_path" and is_late else 0.05):
                results.clear()
            if fault == "drift" and is_late and chance.random() < 0.7:
                recall |= {"floor_dropped": 9, "results": results[:1]}
            if fault == "saturated_slots":
                results[:] = [{"id": fact} for fact in chance.sample(FACTS, 4)]
            if results and chance.random() < (0.6 if fault == "duplicates" else 0.03):
                results.append(results[0])
            stale = {"cumulative_dilution": day / DAYS, "ghosts": 0.8}.get(fault, 0.02)
            if tenant == "north" and day > 7:
                for place in range(min(len(results), day // 7)):
                    if chance.random() < stale:
                        results[place] = {"id": f"policy {day // 7 - 1 - place}"}
            for result in results:
                result["channel"] = "keyword" if chance.random() < keyword else "semantic"

            yield message(name, "user", "Ideas?", tenant=tenant, user=user, time=at(day, number))
            if not (fault == "stopped_reporting" and is_late):
                yield {"type": "recall", "conversation": name, "time": at(day, number), **recall}
            yield message(name, "assistant", "Some.", time=at(day, number))
            if chance.random() < 0.04:
                yield {
                    "type": "feedback",
                    "conversation": name,
                    "rating": "down",
                    "time": at(day, number + 1),
                }
            adds = chance.random() < (0.5 if fault == "too_many_adds" else 0.04)
            fields = {"memory": name, "text": f"Note {name}", "valid_to": at(day + 20)} if adds else {}
            yield write(tenant, user, "add" if adds else "noop", day, seq=number, **fields)


def write(tenant, user, op, day, **fields):
    time = (START + timedelta(days=day, hours=-1)).isoformat()
    return {"type": "write", "tenant": tenant, "user": user, "op": op, "time": time, **fields}
