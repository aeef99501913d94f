"""The ordinary way in: records from a file, an upload or a request go to the event log in batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import F, Q

from evals.errors import Conflict
from triage.importers.files.formats import importer_named
from triage.importers.files.opening.containers import File
from triage.importers.files.recognising import Recognised
from triage.importers.records import MOST_NOTICES, Choices, ImportContext, Record, Unreadable
from triage.importers.repeats.finding import with_repeats_found
from triage.importers.spoken import as_spoken
from triage.importers.traces import staging, twins
from triage.importers.traces.spans import Span, mask
from triage.intake import events, storing
from triage.intake.changes import BATCH, Harvest, begin_change
from triage.intake.identity import Identified, Occurrences, identify
from triage.intake.masking import Masker
from triage.intake.models import Import, Rejection
from triage.intake.storing import MOST_LISTED_REJECTIONS, Receipt, Rejected
from triage.intake.values import storable
from triage.jobs.models import Job
from triage.jobs.priority import give_way
from triage.jobs.queue import Work
from triage.projects.models import Member, Project

EVENTS_IN_A_COMMIT = 250
"""On SQLite a reviewer's verdict waits for one. Spans take more, since a trace that is cut is read twice."""
REJECTIONS_IN_A_COMMIT = 20_000
HARVEST_WAIT = timedelta(seconds=30)
STOPPED = "Its command stopped before the end. What it had read is stored. Run it again to store the rest."

Transaction = Callable[[], AbstractContextManager[Any]]
Item = Identified | Rejected | Record


class CloseImport(Work):
    """For `leases.afterwards`, so that a command which is killed leaves no import that seems to go on."""

    kind = "close import"
    origin: int


def close_import(job: Job, work: CloseImport) -> None:
    unfinished = job.project.imports.filter(pk=work.origin, state=Import.State.READING)
    unfinished.update(state=Import.State.FAILED, error=STOPPED)


def start_import(
    *,
    project: Project,
    source: Import.Source,
    name: str,
    size: int = 0,
    format: str = "",
    user: str = "",
    choices: Choices | None = None,
    member: Member | None = None,
) -> Import:
    return project.imports.create(
        source=source,
        name=storable(name)[-255:],
        size=size,
        format=format,
        default_user=storable(user),
        member=member,
        choices=(choices or Choices()).model_dump(mode="json"),
    )


def todays_import(project: Project, route: str) -> Import:
    """A route's requests share one import a day."""
    name = f"{route}, {project.today()}"
    return project.imports.get_or_create(
        source=Import.Source.API, name=name, defaults={"state": Import.State.DONE}
    )[0]


def add_notices(origin: Import, notices: Sequence[str]) -> None:
    """For a route's import, whose page says what any of the day's replies said."""
    if (merged := list(dict.fromkeys([*origin.notices, *notices]))[:MOST_NOTICES]) != origin.notices:
        Import.objects.filter(pk=origin.pk).update(notices=merged)


def recognise_files(origin: Import, files: Sequence[File]) -> Recognised:
    choices = Choices.model_validate(origin.choices)
    context = ImportContext(origin.project.settings, origin.default_user, choices)
    return Recognised(files, context, importer_named(origin.format))


def import_files(
    *,
    origin: Import,
    files: Sequence[File],
    atomic: Transaction = transaction.atomic,
    progress: Callable[[int], object] = lambda position: None,
) -> Receipt:
    """Reads them whole. If an earlier attempt was cut off, this one goes on where it stopped."""
    only_paused = Q(state=Import.State.FAILED, error=STOPPED)  # As when a laptop sleeps.
    going_on = Q(state__in=[Import.State.WAITING, Import.State.READING])
    row = Import.objects.filter(going_on | only_paused, pk=origin.pk)

    def note_position(outcome: Receipt) -> None:
        position = round(source.share_read * origin.size)
        if not row.update(bytes_read=position, state=Import.State.READING, error=""):
            raise Conflict("The import was undone while it was being read.")
        progress(position)

    try:
        with recognise_files(origin, files) as source:
            row.update(read_as=source.title, time_zone=origin.project.settings.time_zone)
            receipt = import_records(
                origin=origin,
                records=source.records(),
                context=source.context,
                skip=origin.records_read,
                atomic=atomic,
                after_batch=note_position,
            )
    except Unreadable as error:
        row.update(state=Import.State.FAILED, error=storable(str(error)))
        raise
    if source.context.last_resort != origin.default_user:
        owners = staging.owners_for_writes(origin, source.context.last_resort)
        receipt.accepted += import_records(origin=origin, records=owners, atomic=atomic).accepted
        _adopt(origin, source.context.last_resort, receipt)
    receipt.notices += map(storable, source.context.notices)
    row.update(state=Import.State.DONE, bytes_read=F("size"), notices=receipt.notices)
    return receipt


def import_records(
    *,
    origin: Import,
    records: Iterable[Record],
    context: ImportContext | None = None,
    skip: int = 0,
    atomic: Transaction = transaction.atomic,
    after_batch: Callable[[Receipt], object] = lambda outcome: None,
) -> Receipt:
    """Each batch commits with its counts, so what the receipt acknowledges is stored."""
    receipt, recent, is_waiting = Receipt(), list[int](), False
    with Occurrences() as tally:
        context = context or ImportContext(origin.project.settings)
        identified = _identify(records, tally, origin.default_user, context.masker)
        items = islice(with_repeats_found(identified, origin, context), skip, None)
        for first in items:
            size = BATCH if isinstance(first, Record) else EVENTS_IN_A_COMMIT
            batch = [first, *islice(items, size - 1)]
            while _has_room(batch, size) and (rest := list(islice(items, size))):
                batch += rest
            while size <= len(batch) < size * 1.2 and _lacks_user(batch[-1]) and (more := next(items, None)):
                batch.append(more)  # Its id may clash with another user's until its own user is named.
            wait = HARVEST_WAIT if len(batch) >= size else timedelta()
            give_way()
            with atomic():
                outcome = _store(origin, batch, recent, wait)
                _count(origin, outcome, len(batch))
                after_batch(outcome)
            recent, is_waiting = outcome.conversations, is_waiting or bool(wait)
            receipt.add(outcome)
    if origin.default_user:
        _adopt(origin, origin.default_user, receipt)
    if is_waiting:
        Harvest().enqueue(origin.project)
    return receipt


def _has_room(batch: Sequence[Item], size: int) -> bool:
    """Rejections are only counted, so a run of them needs few commits."""
    return len(batch) < REJECTIONS_IN_A_COMMIT and all(isinstance(item, Rejected) for item in batch[-size:])


def _lacks_user(item: Item) -> bool:
    return isinstance(item, Identified) and not item.event.user


def _adopt(origin: Import, name: str, receipt: Receipt) -> None:
    if erased := storing.adopt_ownerless(origin=origin, name=name):
        receipt.notices.append(
            f"Not kept: {erased:,} conversation(s) that name no user would have gone to one who was erased."
        )


def _store(origin: Import, batch: Sequence[Item], recent: Sequence[int], wait: timedelta) -> Receipt:
    """Spans go to their traces, which make the events."""
    good = [item for item in batch if isinstance(item, Identified)]
    outcome = Receipt()
    if good:
        outcome = storing.store(
            begin_change(origin.project, wait=wait), origin=origin, batch=good, recent=recent
        )
    if outcome.accepted:
        twins.revise_earlier_traces(origin.project, (item.event for item in good))
    if spans := [item for item in batch if isinstance(item, Record)]:
        outcome.add(staging.receive(origin=origin, records=spans, wait=wait))
    outcome.rejected += [item for item in batch if isinstance(item, Rejected)]
    outcome.rejected.sort(key=lambda bad: (bad.file, bad.line))
    return outcome


def _identify(records: Iterable[Record], tally: Occurrences, user: str, masker: Masker) -> Iterator[Item]:
    """Masks first, so that not even a hash of a secret is stored."""
    for record in records:
        if record.problem:
            yield Rejected(record.line, record.problem, record.file)
            continue
        if isinstance(record.value, Span):
            mask(record.value, masker)
            yield record
            continue
        value = masker.record(record.value)
        try:
            event = events.parse(value, default_user=user)
            yield from as_spoken(identify(event, tally, record.line, record.file, record.value))
        except events.BadRecord as error:
            yield Rejected(record.line, str(error), record.file)


def _count(origin: Import, outcome: Receipt, records: int) -> None:
    Import.objects.filter(pk=origin.pk).update(
        records_read=F("records_read") + records,
        accepted=F("accepted") + outcome.accepted,
        duplicates=F("duplicates") + outcome.duplicates,
        rejected=F("rejected") + outcome.rejected_count,
    )
    if outcome.rejected:
        room = max(0, MOST_LISTED_REJECTIONS - origin.rejections.count())
        Rejection.objects.bulk_create(
            Rejection(origin=origin, file=storable(bad.file), line=bad.line, reason=storable(bad.reason))
            for bad in outcome.rejected[:room]
        )
