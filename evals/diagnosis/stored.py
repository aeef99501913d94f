"""Looks for the fact in the store as it was at the moment of the answer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import islice

from evals.diagnosis.evidence import Choice, Citation, Match, Written
from evals.history import LATEST, Gap, Held, History, State, Version, WriteRecord
from evals.reading.rules import vocabulary
from evals.reading.rules.claims import Claim, search_weights, weigh
from evals.reading.rules.facts import Settled
from evals.reading.rules.index import Entry, Library, cites, follows
from evals.reading.rules.matching import CLEARLY_LACKS, Fit, compare
from evals.reading.rules.wording import read
from evals.reading.situation import Situation, Utterance

Similarity = Callable[[str, Sequence[str]], Sequence[float]]

_READ = 16
_EMBEDDED = 2000  # At a hundred texts a second, a large store is not embedded whole.


@dataclass(frozen=True)
class Sighting:
    held: Held
    fit: Fit
    from_source: bool = False  # It was written from the message that states the fact.
    successor: Held | None = None  # What replaced it, if the user asked for that or told of the change.

    @property
    def present(self) -> bool:
        return self.held.state in (State.LIVE, State.NOT_YET_VALID)

    def shown(self) -> Match:
        version = self.held.version
        return Match(
            text=self.fit.text,
            spans=self.fit.marked.spans,
            id=self.held.id,
            shared=self.held.memory.shared,
            state=self.held.state,
            stored=version.stored,
            since=self.held.since,
            requested=version.requested,
            reason=version.reason,
            sources=tuple(
                Citation(conversation=source.get("conversation") or "", message=source["message"] or "")
                for source in version.content.sources
            ),
            derived_from=tuple(version.content.derived_from),
            score=round(self.fit.strength, 3),
            holds=self.fit.holds,
            conflict=self.fit.conflict,
        )


@dataclass
class Stored:
    timed: bool = True
    gap: Gap | None = None
    size: int = 0
    sightings: list[Sighting] = field(default_factory=list)  # Best first.
    refused: list[Written] = field(default_factory=list)
    too_late: list[Written] = field(default_factory=list)
    undated: list[Written] = field(default_factory=list)  # Stored at a time that nobody reported.

    @property
    def whole(self) -> bool:
        return self.timed and self.gap is None

    @property
    def holder(self) -> Sighting | None:
        return next((one for one in self.sightings if one.fit.holds and one.present), None)


@dataclass(frozen=True)
class Reader:
    """Compares memories with the fact, unless the reviewer has said which one holds it."""

    claim: Claim
    sources: Sequence[Utterance]
    choice: Choice
    similarities: dict[str, float] = field(default_factory=dict)

    def source_of(self, content: WriteRecord) -> Utterance | None:
        return next((one for one in self.sources if cites(content, one) or follows(content, one)), None)

    def fit(self, name: str, text: str, content: WriteRecord | None = None) -> Fit:
        source = self.source_of(content) if content else None
        fit = compare(
            self.claim,
            text,
            source=source.text if source else "",
            cited=bool(source and content and content.sources),
            similarity=self.similarities.get(text, 0),
        )
        if self.choice.memory is None or (content and content.op in ("reject", "noop")):
            return fit
        if name and name == self.choice.memory:
            return replace(fit, strength=1.0, related=True, conflict=None)
        return replace(fit, strength=0.0)


def look_in_store(
    situation: Situation,
    reader: Reader | None,
    history: History,
    library: Library,
    returned: Iterable[Held],
) -> Stored:
    moment = situation.answer.time
    if moment is None:
        return Stored(timed=False)
    stored = Stored(gap=history.gap(moment), size=history.size(moment))
    if reader is None:
        return stored
    named = [*history.with_id(reader.choice.memory or ""), *history.with_id(situation.edited)]
    entries = _shortlist(reader, library, moment)
    then = [*returned, *filter(None, (memory.at(moment) for memory in named))]
    for entry in entries:
        if not entry.memory or not entry.version:
            _note_refusal(stored, reader, entry.content, moment)
        elif _came_after(entry.version, situation.answer):
            _note_late(stored, reader, entry.version, moment)
        elif held := _as_it_was(entry, situation.answer):
            then.append(held)
    for held in {(held.memory, held.text): held for held in then if held.text}.values():
        content = held.version.content
        fit = reader.fit(held.id, held.text, content)
        successor = _successor(held, moment, history, library) if fit.holds else None
        stored.sightings.append(Sighting(held, fit, bool(reader.source_of(content)), successor))
    stored.sightings.sort(
        key=lambda one: (one.fit.holds, one.fit.related, one.fit.strength, one.from_source, one.present),
        reverse=True,
    )
    return stored


def make_reader(
    settled: Settled, choice: Choice, library: Library, returned: Iterable[str], similarity: Similarity | None
) -> Reader | None:
    if not settled.claim:
        return None
    similarities = {}
    if similarity:
        texts = [entry.content.text for store in library.stores for entry in store.items[-_EMBEDDED:]]
        texts = [text for text in dict.fromkeys([*texts, *returned]) if text]
        similarities = dict(zip(texts, similarity(settled.claim.fact.text, texts), strict=True))
    return Reader(settled.claim, settled.sources, choice, similarities)


def _shortlist(reader: Reader, library: Library, moment: datetime) -> list[Entry]:
    entries: list[Entry] = []
    closest = set(sorted(reader.similarities, key=reader.similarities.__getitem__)[-5:])
    for store in library.stores:
        # Later writes have a quota of their own, or they would crowd out what was there at the time.
        then: list[Entry] = []
        later: list[Entry] = []
        for entry in store.search(reader.claim.query):
            since = entry.version.since if entry.version else entry.content.time or LATEST
            (then if since <= moment else later).append(entry)
            if len(then) == _READ:
                break
        entries += then + later[:_READ]
        for source in reader.sources:
            entries += islice(store.written_from(source), _READ)
        if closest:
            entries += [entry for entry in store.items[-_EMBEDDED:] if entry.content.text in closest]
    return list({id(entry): entry for entry in entries}.values())


def _successor(old: Held, moment: datetime, history: History, library: Library) -> Held | None:
    if old.state is not State.SUPERSEDED:
        return None
    memories = history.with_id(old.version.superseded_by or "") or [old.memory]
    new = memories[0].at(moment)
    if not new or new.text == old.text:
        return None
    content, wording = new.version.content, read(new.text)
    messages = islice(library.messages.search(search_weights(weigh(wording, library))), _READ)
    told = (read(one.text) for one in messages if cites(content, one) or follows(content, one))
    is_news = any(text.tells_of_change and not vocabulary.PEOPLE & text.by_key.keys() for text in told)
    return new if content.requested or is_news else None


def _came_after(version: Version, answer: Utterance) -> bool:
    if version.since == answer.time and version.content.op != "listed":
        return (version.content.seq or 0, version.content.place) > (answer.seq or 0, answer.place)
    return version.since > (answer.time or LATEST)


def _as_it_was(entry: Entry, answer: Utterance) -> Held | None:
    """The memory at the answer, in this entry's wording: superseded, if an update had replaced that."""
    if not (entry.memory and entry.version and answer.time):
        return None
    held = entry.memory.at(answer.time)
    if held and _came_after(held.version, answer) and not held.version.deleted:
        held = entry.memory.at(answer.time - timedelta.resolution)
    if held and held.text != entry.content.text:
        return held._replace(version=entry.version, state=State.SUPERSEDED, since=held.version.stored)
    return held


def _note_refusal(stored: Stored, reader: Reader, record: WriteRecord, moment: datetime) -> None:
    fit = reader.fit(record.memory, record.text, record)
    about_it = fit.holds if record.text else any(cites(record, source) for source in reader.sources)
    # A refused write need not be a good copy, only an attempt at the message that states the fact.
    about_it = about_it or bool(reader.source_of(record) and fit.strength > CLEARLY_LACKS)
    if about_it and (record.time is None or record.time <= moment):
        stored.refused.append(_written(record, record.time, fit))


def _note_late(stored: Stored, reader: Reader, version: Version, moment: datetime) -> None:
    fit = reader.fit(version.content.memory, version.content.text, version.content)
    if fit.holds:
        undated = version.not_before is not None and version.not_before < moment
        (stored.undated if undated else stored.too_late).append(_written(version.content, version.time, fit))


def _written(record: WriteRecord, time: datetime | None, fit: Fit) -> Written:
    spans = fit.marked.spans
    return Written(
        text=record.text, spans=spans, op=record.op, memory=record.memory, time=time, reason=record.reason
    )
