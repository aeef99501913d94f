"""Carries a database's erasures across a restore, so that an older backup revives nobody."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import connection

from triage.intake.models import Conversation, Erasure, EventLog, Tombstone
from triage.intake.tombstones import Tombstones, conversation_name
from triage.operations.backups.tables import count_on_from, last_id
from triage.privacy.erasure import request_job
from triage.projects.models import Member, Project

# Only what the first release had is asked for by name, since the database may be of any release.
_RECORDED = ("id", "tenant", "user", "is_of_tenant", "mark", "counts", "created", "finished", "lifted")
_PAGE = 5000


@dataclass
class Recorded:
    """What one project of the database that is being replaced knows of its erasures."""

    slug: str
    name: str
    is_demo: bool
    keys: list[str]
    survivors: set[int]
    """The conversations that it still has, and which were therefore not an erased user's."""
    erasures: list[dict[str, Any]] = field(default_factory=list)


def read_erasures() -> list[Recorded]:
    if Erasure._meta.db_table not in connection.introspection.table_names():
        return []
    found = []
    erased_in = Project.objects.filter(pk__in=Erasure.objects.values("project"))
    for pk, slug, name, is_demo in erased_in.values_list("pk", "slug", "name", "is_demo"):
        keys = (
            EventLog.objects.filter(project=pk).values("key", *_present(EventLog, "other_keys")).first() or {}
        )
        survivors = set(Conversation.objects.filter(project=pk).values_list("pk", flat=True))
        recorded = Recorded(
            slug, name, is_demo, [keys.get("key", ""), *keys.get("other_keys", [])], survivors
        )
        erasures = Erasure.objects.filter(project=pk).order_by("pk")
        for row in erasures.values(*_RECORDED, "member__name", *_present(Erasure, "revived")):
            marks = list(Tombstone.objects.filter(erasure=row["id"]).values_list("mark", flat=True))
            if revived := row.get("revived"):  # The restore before this one had not got rid of them yet.
                survivors -= set(revived["conversations"])
                row["counts"] = revived["counts"] or row["counts"]
            recorded.erasures.append(row | {"marks": marks})
        found.append(recorded)
    return found


def _present(model: type[EventLog | Erasure], column: str) -> list[str]:
    with connection.cursor() as cursor:
        columns = connection.introspection.get_table_description(cursor, model._meta.db_table)
    return [one.name for one in columns if one.name == column]


def erase_again(records: list[Recorded], *, backed_up: datetime) -> None:
    """In the restore's transaction. Their events are refused once it commits, and the jobs are owed."""
    highest = max((row["id"] for recorded in records for row in recorded.erasures), default=0)
    count_on_from(Erasure, max(highest, last_id(Erasure) or 0))
    for recorded in records:
        project = Project.objects.filter(slug=recorded.slug).first()
        if project is None and recorded.is_demo:
            continue
        # A project that the backup lacks stays for its erasures, or the next restore would undo them.
        project = project or Project.objects.create(slug=recorded.slug, name=recorded.name)
        event_log, _ = EventLog.objects.get_or_create(project=project)
        keys = list(dict.fromkeys(filter(None, [event_log.key, *event_log.other_keys, *recorded.keys])))
        event_log.key, event_log.other_keys = keys[0] if keys else "", keys[1:]
        event_log.save(update_fields=["key", "other_keys"])

        carried = [(row, *_carry(project, row, backed_up)) for row in recorded.erasures]
        strays = _strays(project, recorded.survivors)
        for row, erasure, is_owed in carried:
            if is_owed or erasure.pk in strays:
                erasure.revived = {"conversations": strays.get(erasure.pk, []), "counts": row["counts"]}
                erasure.counts, erasure.finished = {}, None
                erasure.save()
                request_job(erasure)


def _carry(project: Project, row: dict[str, Any], backed_up: datetime) -> tuple[Erasure, bool]:
    """Its row in the restored database, and whether that may hold what it erased."""
    erasure = project.erasures.filter(created=row["created"], is_of_tenant=row["is_of_tenant"]).first()
    if erasure:
        is_owed = erasure.finished is None
    else:
        # What they sent after a lift is theirs to keep, and only a later backup can hold any.
        is_owed = not (row["lifted"] and row["lifted"] < backed_up)
        fields = {name: row[name] for name in _RECORDED}
        if Erasure.objects.filter(pk=row["id"]).exists():  # Its number is kept where it can be.
            del fields["id"]
        member = Member.objects.filter(name=row["member__name"]).first()
        erasure = project.erasures.create(member=member, **fields)
    if lifted := erasure.lifted or row["lifted"]:
        project.erasures.filter(pk=erasure.pk).update(lifted=lifted)
        erasure.lifted = lifted
        erasure.tombstones.all().delete()
    else:
        rows = (Tombstone(erasure=erasure, mark=mark) for mark in row["marks"])
        Tombstone.objects.bulk_create(rows, ignore_conflicts=True, batch_size=_PAGE)
    return erasure, is_owed


def _strays(project: Project, survivors: set[int]) -> dict[int, list[int]]:
    """By erasure, the conversations that named their user or tenant only after the backup."""
    names = {
        pk: conversation_name(key, tenant, user or "")
        for pk, key, tenant, user in project.conversations.values_list("pk", "key", "tenant", "user__name")
        if pk not in survivors and not (tenant and user)
    }
    tombstones, found = Tombstones.of(project), dict[int, list[int]]()
    tombstones.look_up(names.values())
    for pk, name in names.items():
        if erasure := tombstones.erasure_of(name):
            found.setdefault(erasure, []).append(pk)
    return found
