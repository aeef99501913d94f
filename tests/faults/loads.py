"""What the fault tests send."""

from tests.support.events import story
from tests.support.traces import exchange, request


def stories(name, count=30):
    """Two conversations and one case each."""
    return [event for number in range(count) for event in story(f"{name}{number}")]


def traces(numbers):
    """Three spans each, which make two messages and a recall."""
    spans = []
    for n in numbers:
        owner = {"user": f"walker{n // 20}", "session": f"walk{n // 4}", "start": n * 10}
        spans += exchange(f"t{n}", [f"Where shall I walk on day {n}?"], f"Try route {n}.", **owner)
    return request(spans)
