"""The ordinary way in: records from a file, an upload or a request go to the ledger in batches."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from typing import IO, Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from triage.intake import events, ledger, readers
from triage.intake.identity import Identified, Identifier
from triage.intake.ledger import Rejected
from triage.intake.models import Import, Rejection
from triage.intake.readers import Record, Unreadable
from triage.intake.values import storable
from triage.projects.models import Member, Project

MOST_KEPT_REJECTIONS = 1000
HARVEST_WAIT = timedelta(seconds=30)

Transaction = Callable[[], AbstractContextManager[Any]]


@dataclass
class Receipt:
    accepted: int = 0
    duplicates: int = 0
    rejected: list[Rejected] = field(default_factory=list)


def start_import(
    *,
    project: Project,
    source: Import.Source,
    name: str,
    size: int = 0,
    format: str = "",
    user: str = "",
    member: Member | None = None,
) -> Import:
    return project.imports.create(
        source=source, name=storable(name)[-255:], size=size, format=format, default_user=user, member=member
    )


def todays_import(project: Project, route: str) -> Import:
    """A route's requests share one import a day."""
    name = f"{route}, {timezone.localdate(timezone=project.settings.zone)}"
    return project.imports.get_or_create(
        source=Import.Source.API, name=name, defaults={"state": Import.State.DONE}
    )[0]


def import_file(
    *,
    origin: Import,
    stream: IO[bytes],
    atomic: Transaction = transaction.atomic,
    progress: Callable[[int], object] = lambda position: None,
) -> Receipt:
    """Reads a whole file. If an earlier attempt was cut off, this one goes on where it stopped."""
    row = Import.objects.filter(pk=origin.pk)

    def note_position() -> None:
        row.update(bytes_read=stream.tell(), state=Import.State.READING)
        progress(stream.tell())

    try:
        receipt = import_records(
            origin=origin,
            records=readers.read(stream, format=origin.format),
            skip=origin.accepted + origin.duplicates + origin.rejected,
            atomic=atomic,
            after_batch=note_position,
        )
    except Unreadable as error:
        row.update(state=Import.State.FAILED, error=str(error))
        raise
    row.update(state=Import.State.DONE, bytes_read=F("size"))
    return receipt


def import_records(
    *,
    origin: Import,
    records: Iterable[Record],
    skip: int = 0,
    atomic: Transaction = transaction.atomic,
    after_batch: Callable[[], object] = lambda: None,
) -> Receipt:
    """Each batch commits with its counts, so what the receipt acknowledges is stored."""
    receipt, recent, is_waiting = Receipt(), list[int](), False
    with closing(Identifier()) as identifier:
        items = islice(_identify(records, identifier, origin.default_user), skip, None)
        while batch := list(islice(items, ledger.BATCH)):
            wait = HARVEST_WAIT if len(batch) == ledger.BATCH else timedelta()
            with atomic():
                good = [item for item in batch if isinstance(item, Identified)]
                outcome = ledger.store(origin=origin, batch=good, recent=recent, wait=wait)
                outcome.rejected = sorted(
                    outcome.rejected + [bad for bad in batch if isinstance(bad, Rejected)]
                )
                _count(origin, outcome)
                after_batch()
            recent, is_waiting = outcome.conversations, is_waiting or bool(wait)
            receipt.accepted += outcome.accepted
            receipt.duplicates += outcome.duplicates
            receipt.rejected += outcome.rejected
    if origin.default_user:
        ledger.adopt_ownerless(origin=origin, name=origin.default_user)
    if is_waiting:
        ledger.request_harvest(origin.project)
    return receipt


def _identify(
    records: Iterable[Record], identifier: Identifier, user: str
) -> Iterator[Identified | Rejected]:
    for record in records:
        if record.problem:
            yield Rejected(record.line, record.problem)
            continue
        try:
            yield identifier.identify(record.line, events.parse(record.value, default_user=user))
        except events.BadRecord as error:
            yield Rejected(record.line, str(error))


def _count(origin: Import, outcome: ledger.Outcome) -> None:
    Import.objects.filter(pk=origin.pk).update(
        accepted=F("accepted") + outcome.accepted,
        duplicates=F("duplicates") + outcome.duplicates,
        rejected=F("rejected") + len(outcome.rejected),
    )
    if outcome.rejected:
        room = max(0, MOST_KEPT_REJECTIONS - origin.rejections.count())
        Rejection.objects.bulk_create(
            Rejection(origin=origin, line=bad.line, reason=bad.reason) for bad in outcome.rejected[:room]
        )
