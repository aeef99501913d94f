"""What in a store is dead weight. It only reads: nothing in the team's own store is changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from evals.figures import Figure
from evals.text import gist, same
from triage.harvest.examining import is_replay
from triage.intake.history import Held, State
from triage.intake.history.loading import load_history
from triage.intake.ledger import horizon_of
from triage.intake.models import User
from triage.projects.models import Project

GRACE = timedelta(days=30)
PROBLEMS = {
    "never_recalled": "Never recalled",
    "duplicated": "Duplicated",
    "expired": "Expired, yet not deleted",
}
MOST_LISTED = 100


@dataclass(frozen=True)
class Entry:
    """A memory that is still in its store. `never_recalled` is None while that cannot be judged."""

    owner: int
    tenant: str
    user: str
    memory: str
    kind: str
    text: str
    stored: datetime
    never_recalled: bool | None
    duplicated: bool
    expired: bool

    @property
    def problems(self) -> list[str]:
        return [title for name, title in PROBLEMS.items() if getattr(self, name)]


@dataclass(frozen=True)
class KindRow:
    kind: str
    memories: int
    figures: list[Figure]


@dataclass(frozen=True)
class Audit:
    kinds: list[KindRow]
    """All kinds together come first."""
    listed: list[Entry]
    flagged: int


def first_recalls(project: Project, owners: Iterable[User]) -> Iterator[tuple[User, dict[str, datetime]]]:
    """For each owner of memories whose recalls were captured, when each memory first came back."""
    for owner in owners:
        if owner.revision:
            theirs = (
                {"conversation__tenant": owner.tenant} if owner.is_shared else {"conversation__user": owner}
            )
            readings = project.readings.filter(**theirs, results__isnull=False).order_by("-time")
            rows = list(readings.values_list("time", "memories"))
            if rows:
                yield owner, {memory: time for time, memories in rows for memory in memories}


def entries(project: Project, moment: datetime, owner: User | None = None) -> Iterator[Entry]:
    horizon = horizon_of(project)  # An older memory may have been recalled in traffic that is gone.
    for user in [owner] if owner else project.users.filter(revision__gt=0).order_by("tenant", "name"):
        if is_replay(user.tenant, user.name):
            continue
        recalled = next((times for _, times in first_recalls(project, [user])), None)
        known = (memory.at(moment) for memory in load_history(project, user).own.memories.values())
        present = [held for held in known if held and held.state in (State.LIVE, State.EXPIRED)]
        originals: dict[object, list[Held]] = defaultdict(list)
        for held in sorted(present, key=lambda held: held.version.stored):
            stored = held.memory.versions[0].since
            is_duplicate = False
            if held.state is State.LIVE and held.text:
                alike = originals[gist(held.text)]
                is_duplicate = any(same(held.text, other.text) for other in alike)
                alike += [] if is_duplicate else [held]
            is_unknown = stored > moment - GRACE or (horizon and stored < horizon)
            never = None if recalled is None or is_unknown else held.id not in recalled
            names = user.pk, user.tenant, user.name, held.id, held.version.content.kind, held.text
            yield Entry(*names, stored, never, is_duplicate, held.state is State.EXPIRED)


def audit(found: Iterable[Entry]) -> Audit:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    listed, flagged = list[Entry](), 0
    for entry in found:
        for kind in ("All kinds", entry.kind or "No kind"):
            counts[kind].update(name for name in PROBLEMS if getattr(entry, name))
            counts[kind].update(memories=1, judged=entry.never_recalled is not None)
        flagged += bool(entry.problems)
        if entry.problems and len(listed) < MOST_LISTED:
            listed.append(entry)
    kinds = [
        KindRow(
            kind,
            count["memories"],
            [
                Figure.rate(count["never_recalled"], count["judged"])
                if count["judged"]
                else Figure.not_collected("recalls, and memories 30 days old"),
                Figure.rate(count["duplicated"], count["memories"]),
                Figure.rate(count["expired"], count["memories"]),
            ],
        )
        for kind, count in sorted(counts.items(), key=lambda pair: -pair[1]["memories"])
    ]
    return Audit(kinds, listed, flagged)
