"""Brings the event log into line with the events that some traces give now."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from triage.importers.records import Record
from triage.importers.repeats.remasked import differs_only_in_masking
from triage.importers.traces.placing import Placed
from triage.importers.traces.retraction import Stub, retract
from triage.importers.traces.waiting import is_waiting
from triage.intake import events, storing
from triage.intake.bulk import pages
from triage.intake.changes import BATCH, Change, begin_change
from triage.intake.holds import are_free
from triage.intake.identity import Identified, Occurrences, identify
from triage.intake.masking import Masker
from triage.intake.models import Import, Trace
from triage.intake.storing import Receipt, ReviseTraces
from triage.jobs.models import Job


@dataclass
class Revision:
    origin: Import
    change: Change
    arrived: Mapping[str, Record] = field(default_factory=dict)
    """The last record of each trace that was sent. The others are only being read again."""
    repeated: Collection[str] = ()
    is_in_lane: bool = False
    outcome: Receipt = field(default_factory=Receipt)
    put_off: Collection[str] = ()

    def store(self, placed: Mapping[str, Placed], rows: Mapping[str, Trace]) -> Receipt:
        project = self.origin.project
        with Occurrences() as tally:
            made = {key: self._identified(here, tally) for key, here in placed.items()}
        had = {key: {Stub(*stub) for stub in rows[key].events} for key in made}
        changed = {key for key in made if had[key] - made[key].keys()}
        if changed and not self._may_retract(stub for key in changed for stub in had[key]):
            self._put_off(sorted(changed))
            self.put_off = changed
            for key in changed:
                del made[key]

        outdated, new = list[Stub](), defaultdict[int, list[Identified]](list)
        for key, items in made.items():
            outdated += had[key] - items.keys()
            # Events that only move stay their own import's, so that undoing this one leaves them.
            origin = rows[key].origin_id if key in changed else self.origin.pk
            new[origin] += [
                item for stub, item in items.items() if stub not in had[key] or key in self.repeated
            ]
            rows[key].events = [list(stub) for stub in items]
        retracted = retract(self.change, outdated) if outdated else 0
        is_alike = partial(differs_only_in_masking, Masker(project.settings))
        origins = {self.origin.pk: self.origin} | project.imports.in_bulk(new.keys() - {self.origin.pk})
        batches = [(origins[pk], batch) for pk, some in new.items() for batch in pages(some, BATCH)]
        for number, (theirs, batch) in enumerate(batches):
            change = begin_change(project, wait=self.change.wait) if number else self.change
            self.outcome.add(storing.store(change, origin=theirs, batch=batch, is_alike=is_alike))
        self.outcome.accepted = max(0, self.outcome.accepted - retracted)
        return self.outcome

    def _put_off(self, traces: list[str]) -> None:
        """Such a job needs the lane to itself, so they join one that has not started, if there is one."""
        project = self.origin.project
        waiting = project.jobs.filter(kind=ReviseTraces.kind, state=Job.State.PENDING, attempt=0)
        if job := waiting.select_for_update().order_by("pk").last():
            keys = [*job.payload["traces"], *traces]
            origins = set(project.traces.filter(key__in=keys[:1]).values_list("origin", flat=True))
            if len(keys) <= BATCH and origins == {self.origin.pk}:  # Their events are counted for one import.
                waiting.filter(pk=job.pk).update(payload=ReviseTraces(keys).payload)
                return
        ReviseTraces(traces).enqueue(project)

    def _may_retract(self, stubs: Iterable[Stub]) -> bool:
        """Not under a harvest of their conversations, which would go on to write about rows that are gone."""
        project, keys = self.origin.project, {stub.conversation for stub in stubs}
        conversations = project.conversations.filter(key__in=keys).values_list("pk", flat=True)
        return self.is_in_lane or are_free(project, conversations)

    def _identified(self, here: Placed, tally: Occurrences) -> dict[Stub, Identified]:
        record, user, made = self.arrived.get(here.trace, Record(0)), self.origin.default_user, {}
        for event in here.events:
            if is_waiting(event) and not user:
                continue
            try:
                item = identify(events.parse(event, default_user=user), tally, record.line, record.file)
            except events.BadRecord as error:
                if here.trace in self.arrived:
                    self.outcome.rejected.append(storing.Rejected(record.line, str(error), record.file))
            else:
                item = replace(item, is_counted=False) if event["type"] == "prompt" else item
                owner = event["conversation"], item.event.tenant, item.event.user
                made[Stub(event["type"], item.identity, item.content_hash, *owner)] = item
        return made
