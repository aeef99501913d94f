"""A write needs an owner. Until its spans or its conversation name one, it waits in its trace's row."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Max, Sum

from triage.importers.traces.placing import Event, Placed
from triage.projects.models import Project

SHOWN = 5


def is_waiting(event: Event) -> bool:
    return event["type"] == "write" and not (event["user"] or event["tenant"])


def name_owners(project: Project, placed: Iterable[Placed]) -> None:
    """Any event may have named a conversation's user. An id that several users have names nobody."""
    events = ((here, event) for here in placed for event in here.events)
    writes = [(here, event) for here, event in events if event["type"] == "write" and not event["user"]]
    if not writes:
        return
    found = project.conversations.filter(key__in={here.owner.conversation for here, _ in writes})
    owners: dict[str, list[dict[str, str]]] = defaultdict(list)
    for key, tenant, user in found.exclude(user=None).values_list("key", "tenant", "user__name"):
        owners[key].append({"tenant": tenant, "user": user})
    for here, write in writes:
        fitting = [one for one in owners[here.owner.conversation] if write["tenant"] in ("", one["tenant"])]
        if len(fitting) == 1:
            write.update(fitting[0])


def waiting_writes(project: Project) -> dict[str, Any]:
    """How many there are, and the conversations of the newest."""
    waiting = project.traces.filter(waiting__gt=0)
    counts = waiting.aggregate(count=Sum("waiting", default=0), talks=Count("conversation", distinct=True))
    newest = waiting.values("conversation").annotate(last=Max("start")).order_by("-last")[:SHOWN]
    keys = [row["conversation"] for row in newest] if counts["count"] else []
    return {"count": counts["count"], "conversations": keys, "more": counts["talks"] - len(keys)}
