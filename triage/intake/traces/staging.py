"""Spans come in any order, so each trace keeps a row, and its events follow from all that it has so far.

A late span can change what a trace means. Its events are then taken back and made anew, in the transaction
that stores the span.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from triage.intake import events, ledger
from triage.intake.identity import Identified, Identifier
from triage.intake.models import Import, Trace, TraceName
from triage.intake.readers import Record
from triage.intake.traces import assembly, expiry, neighbours
from triage.intake.traces.assembly import Placed
from triage.intake.traces.reading import read
from triage.intake.traces.retraction import Stub, retract
from triage.intake.traces.spans import Span, pack, unpack
from triage.projects.models import Project

MOST_NAMES = 200
_REVISED = [
    *("origin", "conversation", "tenant", "user", "answer", "start"),
    *("ending", "response", "follows", "spans", "events", "touched"),
]


@transaction.atomic
def receive(*, origin: Import, records: Sequence[Record], wait: timedelta = timedelta()) -> ledger.Outcome:
    """Each record's value is a span. The outcome counts events."""
    project, revision = origin.project, ledger.next_revision(origin.project)
    _note_names(project, [record.value for record in records])
    records = [record for record in records if record.value.is_needed]
    arrived = {record.value.trace: record for record in records}
    rows = {row.key: row for row in project.traces.filter(key__in=arrived)}
    kept, repeated = _merge(rows, [record.value for record in records])
    for key in arrived:
        row = rows.setdefault(key, Trace(project=project, key=key))
        row.origin, row.touched = origin, timezone.now()

    readings = [read(key, _with_seal(rows[key], kept[key].values())) for key in arrived]
    affected, others = neighbours.around(project, readings, rows)
    for row in affected:
        rows[row.key], kept[row.key] = row, {span.id: span for span in unpack(row.key, row.spans)}
        readings.append(read(row.key, _with_seal(row, kept[row.key].values())))
    placed = assembly.place(readings, others)
    known = neighbours.messages_around(project, readings, placed, rows.values())
    assembly.assemble(readings, placed, known)
    for reading in readings:
        if reading.has_history and reading.owner.conversation:
            assembly.shorten_histories(reading, known.get(reading.owner.conversation, []))

    outcome = _store(origin, placed, rows, arrived, repeated, revision=revision, wait=wait)
    for key, row in rows.items():
        _describe(row, placed[key], kept[key].values())
    Trace.objects.bulk_create(
        [row for row in rows.values() if row.pk],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=_REVISED,
    )
    Trace.objects.bulk_create([row for row in rows.values() if not row.pk])
    expiry.request_expiry(project)
    return outcome


def owners_for_writes(origin: Import, user: str) -> Iterator[Record]:
    """Spans that give this user to the import's traces that wrote to memory and named nobody."""
    ownerless = origin.traces.filter(user="", tenant="", spans__contains='"kind":"write"')
    for key in list(ownerless.values_list("key", flat=True)):
        yield Record(0, Span(key, "owner", user=user, weak=True))


def _merge(rows: Mapping[str, Trace], spans: Sequence[Span]) -> tuple[dict[str, dict[str, Span]], set[str]]:
    """Each trace's spans, and the traces that were only sent again."""
    kept: dict[str, dict[str, Span]] = defaultdict(dict)
    for key, row in rows.items():
        kept[key] = {span.id: span for span in unpack(key, row.spans)}
    grown = set()
    for span in spans:
        had = kept[span.trace].get(span.id)
        if had is None:
            grown.add(span.trace)
        if had is None or span.fullness >= had.fullness:  # Some exports repeat a span without its content.
            kept[span.trace][span.id] = span
    return kept, kept.keys() - grown


def _with_seal(row: Trace, spans: Iterable[Span]) -> list[Span]:
    """When a trace's spans have expired, this stands for them, so that late feedback finds the answer."""
    if not row.sealed:
        return list(spans)
    seal = Span(
        row.key, "seal", kind="sealed", name=row.answer, start=row.start, tenant=row.tenant, user=row.user
    )
    seal.conversation = "" if row.conversation == row.key else row.conversation
    seal.events = [{"ending": row.ending, "response": row.response}]
    return [seal, *spans]


def _store(
    origin: Import,
    placed: Mapping[str, Placed],
    rows: Mapping[str, Trace],
    arrived: Mapping[str, Record],
    repeated: set[str],
    *,
    revision: int,
    wait: timedelta,
) -> ledger.Outcome:
    outcome, outdated, new = ledger.Outcome(), list[Stub](), list[Identified]()
    with closing(Identifier()) as identifier:
        for key, here in placed.items():
            made = _identified(here, arrived.get(key, Record(0)), identifier, origin.default_user, outcome)
            had = {Stub(*stub) for stub in rows[key].events}
            outdated += had - made.keys()
            new += [item for stub, item in made.items() if stub not in had or key in repeated]
            rows[key].events = [list(stub) for stub in made]
    retracted = retract(origin.project, outdated, revision=revision, wait=wait) if outdated else 0
    for start in range(0, len(new), ledger.BATCH):
        outcome.add(ledger.store(origin=origin, batch=new[start : start + ledger.BATCH], wait=wait))
    outcome.accepted = max(0, outcome.accepted - retracted)
    return outcome


def _identified(
    here: Placed, record: Record, identifier: Identifier, default_user: str, outcome: ledger.Outcome
) -> dict[Stub, Identified]:
    made = {}
    for event in here.events:
        if event["type"] == "write" and not (event["user"] or event["tenant"] or default_user):
            continue  # It waits for a span that names its owner.
        try:
            item = identifier.identify(
                record.line, events.parse(event, default_user=default_user), record.file
            )
        except events.BadRecord as error:
            if record.line:  # Otherwise the trace is only being read again, and this was reported.
                outcome.rejected.append(ledger.Rejected(record.line, str(error), record.file))
        else:
            owner = event["conversation"], item.event.tenant, item.event.user
            made[Stub(event["type"], item.identity, item.digest, *owner)] = item
    return made


def _describe(row: Trace, here: Placed, spans: Iterable[Span]) -> None:
    row.conversation, row.user, row.tenant, _ = here.owner
    row.answer, row.start, row.spans, row.follows = here.answer, here.start, pack(spans), here.follows
    row.ending, row.response = here.ending, here.response


def _note_names(project: Project, spans: Sequence[Span]) -> None:
    now = timezone.now()
    names = sorted({(span.role, span.name) for span in spans if span.role and span.name})[:MOST_NAMES]
    TraceName.objects.bulk_create(
        [TraceName(project=project, role=role, name=name, seen=now) for role, name in names],
        update_conflicts=True,
        unique_fields=["project", "role", "name"],
        update_fields=["seen"],
    )
