"""How much of the evidence for attribution is coming in. Only the newest data is read, so it is cheap."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count

from triage.intake.exchanges import transcribe
from triage.intake.models import Listing, Message, Recall, Snapshot, Write
from triage.projects.models import Project

CONVERSATIONS = 300
USERS = 300
MOST_ROWS = 3000

EXAMPLES = {
    "recall": """{"type": "recall", "conversation": "c2",
  "answer": "a7", "query": "bakery", "k": 5,
  "results": [{"id": "m4", "score": 0.82,
    "text": "Lives in Paris"}]}""",
    "snapshot": """{"type": "snapshot", "user": "maya",
  "time": "2026-04-13T09:00:00Z",
  "complete": true, "memories": [
    {"id": "m4", "text": "Lives in Paris"}]}""",
    "write": """{"type": "write", "user": "maya",
  "time": "2026-03-03T18:30:00Z",
  "op": "add", "memory": "m4",
  "text": "Lives in Paris",
  "conversation": "c1", "sources": ["u2"]}""",
}


@dataclass(frozen=True)
class Share:
    covered: int
    total: int

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means all."""
        return 100 * self.covered // self.total if self.total else 0

    @property
    def is_whole(self) -> bool:
        return 0 < self.total == self.covered


@dataclass(frozen=True)
class Coverage:
    recalls: Share
    stores: Share
    sources: Share


def coverage_of(project: Project) -> Coverage:
    newest = project.conversations.order_by("-revision", "-pk")[:CONVERSATIONS]
    conversations = dict(newest.values_list("pk", "user"))
    talking = {user for user in conversations.values() if user}
    users = talking | set(project.users.order_by("-pk").values_list("pk", flat=True)[: USERS - len(talking)])
    return Coverage(_recalls(list(conversations)), _stores(project, users), _sources(users))


def snippets(url: str) -> dict[str, str]:
    """For each gap, a command that sends the event which closes it."""
    command = f'curl {url} \\\n  -H "Authorization: Bearer $BADCASE_TOKEN" \\\n'
    return {name: f"{command}  -d '{event}'" for name, event in EXAMPLES.items()}


def _recalls(conversations: list[int]) -> Share:
    """An answer is covered if a recall says what came back, or that the search was skipped or failed."""
    sizes = dict(
        Message.objects.filter(conversation__in=conversations)
        .values_list("conversation")
        .annotate(Count("pk"))
    )
    taken, rows = [], 0
    for pk in conversations:
        if rows < MOST_ROWS:
            taken.append(pk)
            rows += sizes.get(pk, 0)
    ordering = ("conversation", "key", "time", "seq", "place")
    messages = Message.objects.filter(conversation__in=taken, role=Message.Role.ASSISTANT).only(
        "role", *ordering
    )
    recalls = Recall.objects.filter(conversation__in=taken).exclude(
        results__isnull=True, skipped=False, error=""
    )
    events: dict[int, list[Message | Recall]] = defaultdict(list)
    for found in (messages, recalls.only("answer", *ordering)):
        for event in found.order_by("place")[: 3 * MOST_ROWS]:
            events[event.conversation_id].append(event)
    exchanges = [exchange for each in events.values() for exchange in transcribe(each).exchanges]
    return Share(sum(bool(exchange.recalls) for exchange in exchanges), len(exchanges))


def _stores(project: Project, users: set[int]) -> Share:
    people = project.users.filter(pk__in=users).exclude(name="")
    total = people.count()
    if project.settings.every_write_reported:
        return Share(total, total)
    whole = Snapshot.objects.filter(user__in=people, complete=True, writes_follow=True, trimmed=False)
    return Share(whole.values("user").distinct().count(), total)


def _sources(users: set[int]) -> Share:
    cites: dict[tuple[int, str], bool] = defaultdict(bool)
    for rows in (Write.objects.filter(op__in=[Write.Op.ADD, Write.Op.UPDATE]), Listing.objects.all()):
        for user, memory, sources in rows.filter(user__in=users).values_list("user", "memory", "sources")[
            :MOST_ROWS
        ]:
            cites[user, memory] |= bool(sources)
    return Share(sum(cites.values()), len(cites))
