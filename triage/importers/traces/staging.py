"""Spans come in any order, so each trace keeps a row, and its events follow from all that it has so far.

A late span can change what a trace means. Its events are then taken back and made anew.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from triage.importers.records import Record
from triage.importers.traces import assembly, erased, expiry, neighbours, placing, retold, twins
from triage.importers.traces.interpreting import interpret
from triage.importers.traces.known import messages_around
from triage.importers.traces.placing import Placed
from triage.importers.traces.prompts import restore_prompts, shorten_prompts
from triage.importers.traces.revisions import Revision
from triage.importers.traces.spans import Span, pack, unpack
from triage.importers.traces.waiting import is_waiting, name_owners
from triage.intake import storing
from triage.intake.bulk import insert
from triage.intake.changes import begin_change
from triage.intake.models import Import, Trace, TraceName
from triage.intake.storing import Receipt, ReviseTraces
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.projects.models import Project

Kept = dict[str, dict[str, Span]]
"""Spans by their trace and their own id."""

MOST_NAMES = 200
_REVISED = [
    *("origin", "conversation", "tenant", "user", "answer", "start"),
    *("ending", "question", "topic", "response", "follows"),
    *("spans", "events", "waiting", "sealed", "touched"),
]


@transaction.atomic(savepoint=False)
def receive(*, origin: Import, records: Sequence[Record], wait: timedelta) -> Receipt:
    """Each record's value is a span. The outcome counts events."""
    project, change = origin.project, begin_change(origin.project, wait=wait)
    _note_names(project, [record.value for record in records])
    needed = [record for record in records if record.value.is_needed]
    records, refused = erased.sift(needed, change.tombstones)
    arrived = {record.value.trace: record for record in records}
    rows = {row.key: row for row in project.traces.filter(key__in=arrived)}
    kept, repeated = _merge(_spans_of(project, rows.values()), [record.value for record in records])
    now, blank = timezone.now(), Trace(project_id=project.pk)
    defaults = [getattr(blank, field.attname) for field in Trace._meta.concrete_fields]
    for key in arrived:
        if key not in rows:
            # Several times quicker than by keywords. django-stubs takes the list for the first argument.
            rows[key] = Trace(*defaults)  # type: ignore[misc]
            rows[key].key, rows[key].events = key, []
        rows[key].origin_id, rows[key].touched = origin.pk, now

    outcome = _revise(Revision(origin, change, arrived, repeated), rows, kept)
    outcome.rejected += refused
    expiry.ExpireTraces().enqueue(project, delay=expiry.EVERY)
    return outcome


def revise_later(job: Job, work: ReviseTraces) -> None:
    """Does what `receive` put off because harvest was reading."""
    project = job.project
    with holding(job):
        change = begin_change(project)
        found = list(project.traces.filter(key__in=work.traces).exclude(spans=""))
        if not found:
            return
        origin, rows = found[0].origin, {row.key: row for row in found}
        outcome = _revise(Revision(origin, change, is_in_lane=True), rows, _spans_of(project, found))
        Import.objects.filter(pk=origin.pk).update(accepted=F("accepted") + outcome.accepted)
        if origin.default_user:
            storing.adopt_ownerless(origin=origin, name=origin.default_user)


def _revise(revision: Revision, rows: dict[str, Trace], kept: Kept) -> Receipt:
    project, tombstones = revision.origin.project, revision.change.tombstones
    traces_read = [interpret(key, _with_seal(row, kept[key].values())) for key, row in rows.items()]
    affected, before, owners, copies = neighbours.around(project, traces_read, rows)
    kept |= _spans_of(project, affected)
    for row in affected:
        rows[row.key] = row
        traces_read.append(interpret(row.key, _with_seal(row, kept[row.key].values())))
    marks = [placing.marks_of(interpreted) for interpreted in traces_read]
    if affected:
        before = neighbours.followed(project, marks, rows)
    placed = placing.place(marks, [*before.values(), *owners])
    retold.join_followers(project, placed, rows, copies)
    known = messages_around(project, traces_read, placed, rows.values())
    assembly.assemble(traces_read, placed, known)
    for interpreted in traces_read:
        if interpreted.owner.conversation and any(round.history for round in interpreted.rounds):
            assembly.shorten_histories(interpreted, known.get(interpreted.owner.conversation, []))

    name_owners(project, placed.values())
    if (rivals := twins.leave_out_repeats(project, placed.values())) and not revision.is_in_lane:
        ReviseTraces(rivals).enqueue(project)
    retold.take_over(project, placed, rows)
    outcome = revision.store(placed, rows)
    for key, row in rows.items():
        if key not in revision.put_off:
            shorten_prompts(kept[key].values(), placed[key])
        row.waiting = 0 if revision.origin.default_user else sum(map(is_waiting, placed[key].events))
        _describe(row, placed[key], kept[key].values())
    if tombstones:
        rows = erased.leave_out(rows, kept, revision, tombstones)
    Trace.objects.bulk_create(
        [row for row in rows.values() if row.pk],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=_REVISED,
    )
    insert(Trace, [vars(row) for row in rows.values() if not row.pk])
    return outcome


def owners_for_writes(origin: Import, user: str) -> Iterator[Record]:
    """Spans that give this user to the import's traces that wrote to memory and named nobody."""
    ownerless = origin.traces.filter(waiting__gt=0)
    for key in list(ownerless.values_list("key", flat=True)):
        yield Record(0, Span(key, "owner", user=user, weak=True))


def _spans_of(project: Project, rows: Iterable[Trace]) -> Kept:
    kept = {row.key: {span.id: span for span in unpack(row.key, row.spans)} for row in rows}
    restore_prompts(project, [span for spans in kept.values() for span in spans.values()])
    return kept


def _merge(kept: Kept, spans: Sequence[Span]) -> tuple[Kept, set[str]]:
    """Each trace's spans, and the traces that were only sent again."""
    grown = set()
    timings = {_timing(span) for had in kept.values() for span in had.values()} - {None}
    for span in spans:
        had = kept.setdefault(span.trace, {}).get(span.id)
        if had is None and _timing(span) in timings:
            continue
        if had is None:
            grown.add(span.trace)
        if had is None or span.fullness >= had.fullness:  # Some exports repeat a span without its content.
            kept[span.trace][span.id] = span
    return kept, kept.keys() - grown


def _timing(span: Span) -> tuple[str, str, int, int] | None:
    """It tells a span that comes again under another id, as LangSmith's do. A coarse clock tells nothing."""
    start, end = span.start // 1000, span.end // 1000
    is_fine = span.kind != "score" and start < end and start % 1000 and end % 1000
    return (span.trace, span.kind, start, end) if is_fine else None


def _with_seal(row: Trace, spans: Iterable[Span]) -> list[Span]:
    """When a trace's spans have expired, this stands for them, so that late feedback finds the answer."""
    if not row.sealed:
        return list(spans)
    seal = Span(
        row.key, "seal", kind="sealed", name=row.answer, start=row.start, tenant=row.tenant, user=row.user
    )
    seal.conversation = "" if row.conversation == row.key else row.conversation
    marks = ["ending", "question", "topic", "follows", "response"] if row.ending else ["response"]
    seal.events = [{name: getattr(row, name) for name in marks}]
    return [seal, *spans]


def _describe(row: Trace, here: Placed, spans: Iterable[Span]) -> None:
    row.conversation, row.user, row.tenant, _ = here.owner
    row.answer, row.start, row.spans, row.follows = here.answer, here.start, pack(spans), here.follows
    row.ending, row.question, row.topic, row.response = here.ending, here.question, here.topic, here.response


def _note_names(project: Project, spans: Sequence[Span]) -> None:
    now = timezone.now()
    names = sorted({(span.role, span.name) for span in spans if span.role and span.name})[:MOST_NAMES]
    TraceName.objects.bulk_create(
        [TraceName(project=project, role=role, name=name, seen=now) for role, name in names],
        update_conflicts=True,
        unique_fields=["project", "role", "name"],
        update_fields=["seen"],
    )
