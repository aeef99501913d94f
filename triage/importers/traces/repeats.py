"""Every call repeats the history before it, in whole or as a window. This finds the part that is new."""

from collections import Counter, defaultdict
from collections.abc import Sequence


def first_new(history: Sequence[int], known: Sequence[int]) -> int:
    """Lays the history's marks against the known ones where most agree, and says where it goes past them.

    Turns are matched by place, not only by text, so a second "yes" is new. They need not all agree:
    a prompt may wrap or shorten some.
    """
    if list(known[-len(history) :]) == list(history):
        return len(history)
    places = defaultdict(list)
    for place, mark in enumerate(known):
        places[mark].append(place)
    agreeing = Counter(place - index for index, mark in enumerate(history) for place in places[mark])
    if not agreeing:
        return 0
    meeting_the_end = [len(known) - 1 - index for index, mark in enumerate(history) if mark == known[-1]]
    # A history that does not reach the last known turn has gone back, as a regenerated answer does.
    shift = max(meeting_the_end or agreeing, key=lambda shift: (agreeing[shift], shift))
    return min(len(history), len(known) - shift)
