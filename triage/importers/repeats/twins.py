"""Finds the stored row that each event is. A row stands for only one of an import's events."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from django.db.models import Q

from evals.hashing import hash64
from triage.importers.repeats.clocks import CellTime
from triage.importers.repeats.earlier import MAIN_TEXTS, Earlier
from triage.importers.repeats.likeness import Shelf, clues_in, fits, masks
from triage.importers.repeats.ratings import is_bare_rating
from triage.importers.repeats.scopes import Address, Scope, addresses_of, scopes_at
from triage.intake import events, rows
from triage.intake.bulk import pages
from triage.intake.identity import Identified
from triage.intake.models import Message, Prompt, Recall, Snapshot, Write
from triage.intake.passages import joined, load_passages
from triage.intake.snapshots import listings_by_pk
from triage.intake.values import MADE_UP, MadeUp

Row = dict[str, Any]

_TELLING = {"role", "time", "answer", "rating", "conversation", "memory"}
"""With its text, all that is compared of an event with a made-up id: releases differ in the rest."""


class _Place(NamedTuple):
    model: type[rows.Row]
    scope: int
    time: datetime | None


@dataclass
class _Moment:
    """The rows of one type and one scope that have the same time, or none, by their identities."""

    rows: dict[int, Row] = field(default_factory=dict)

    @cached_property
    def shelf(self) -> Shelf[Row]:
        shelf = Shelf[Row]()
        for row in self.rows.values():
            shelf.add(row, clues_in(_text_of(row)))
        return shelf

    @cached_property
    def openings(self) -> set[int]:
        """The first message that each import stored."""
        spoken = sorted(
            (row for row in self.rows.values() if row["role"] != "system"), key=itemgetter("place")
        )
        return set({row["origin_id"]: row["id"] for row in reversed(spoken)}.values())


@dataclass
class _Sought:
    item: Identified
    model: type[rows.Row]
    address: Address
    scopes: list[Scope]
    places: list[_Place]
    twin: Row | None = None
    follows: bool | None = None
    """Whether the message before it has a twin. None if there is no such message."""


class Twins:
    """Takes an import's events in order, and never part of a record's."""

    def __init__(self, earlier: Earlier) -> None:
        self.differing = 0
        """How many twins were read differently."""
        self._earlier = earlier
        self._taken: dict[type[rows.Row], dict[int, int]] = defaultdict(dict)
        self._follows: dict[Address, bool] = {}
        self._answers: dict[tuple[Address, str], str] = {}
        self._respelled: dict[Address, Address] = {}
        self._moments: dict[_Place, _Moment] = {}

    def matched(self, items: Sequence[Identified]) -> list[Identified]:
        addresses = addresses_of([item.event for item in items])
        scopes = scopes_at(addresses, self._earlier)
        sought = {
            at: self._sought(item, address, scopes[address])
            for at, (item, address) in enumerate(zip(items, addresses, strict=True))
            if scopes[address] and not (self._earlier.is_live and is_bare_rating(item))
        }
        self._load(sought.values())
        for one in sought.values():
            self._take(one, next(self._equal(one), None))
        for one in sought.values():
            one.follows = self._follows.get(one.address)
            if one.model is Message:
                self._take(one, one.twin or next(self._alike(one), None))
                if vars(one.item.event)["role"] != "system":
                    self._follows[one.address] = bool(one.twin)
        # These come last, since they may name an answer that is stored under another id.
        for one in (one for one in sought.values() if one.model is not Message):
            if answer := self._answers.get((one.address, getattr(one.item.event, "answer", ""))):
                one.item = one.item.changed(answer=answer)
            self._take(one, one.twin or next(self._alike(one), None))
        return [self._settled(sought[at]) if at in sought else item for at, item in enumerate(items)]

    def _sought(self, item: Identified, address: Address, scopes: list[Scope]) -> _Sought:
        model, times = rows.model_for(item.event), {item.event.time, *self._earlier.times(item.event.time)}
        places = [_Place(model, scope.pk, time) for scope in scopes for time in filter(scope.may_have, times)]
        return _Sought(item, model, address, scopes, places)

    def _load(self, sought: Collection[_Sought]) -> None:
        # A scope may have very many rows with no time, which the next events will want again.
        undated = {place: moment for place, moment in self._moments.items() if not place.time}
        self._moments = {place: undated.get(place) or _Moment() for one in sought for place in one.places}
        wanted: dict[tuple[type[rows.Row], bool], list[_Place]] = defaultdict(list)
        for place in self._moments.keys() - undated.keys():
            wanted[place.model, bool(place.time)].append(place)
        scopes = {(one.model, scope.pk): scope.address for one in sought for scope in one.scopes}
        for (model, is_dated), places in wanted.items():
            column = "user_id" if model in (Write, Snapshot) else "conversation_id"
            stored = model.objects.all()
            stored = stored if self._earlier.is_live else stored.exclude(origin=self._earlier.origin)
            for page in pages(sorted(places, key=attrgetter("scope"))):
                when = Q(time__in={place.time for place in page}) if is_dated else Q(time=None)
                own = set(page)
                found: Iterable[Any] = stored.filter(
                    when, **{f"{column}__in": {one.scope for one in page}}
                ).values()
                for row in found:
                    if (place := _Place(model, row[column], row["time"])) in own:
                        row["address"] = scopes[model, place.scope]
                        self._moments[place].rows[row["identity"]] = row

    def _namesakes(self, one: _Sought, identity: int) -> Iterator[Row]:
        return filter(None, (self._moments[place].rows.get(identity) for place in one.places))

    def _equal(self, one: _Sought) -> Iterator[Row]:
        """With no id, hashes are not enough: in another zone, an hour's row has the hashes of the next's."""
        item, event = one.item, one.item.event
        for row in self._namesakes(one, item.identity):
            is_then = event.id or row["time"] in self._earlier.times(event.time, row["origin_id"])
            if is_then and row["content_hash"] == item.content_hash:
                yield row

    def _alike(self, one: _Sought) -> Iterator[Row]:
        item, event = one.item, one.item.event
        is_made_up = isinstance(item.sent.get("id"), MadeUp) and bool(event.id)
        namesakes = list(self._namesakes(one, item.identity)) if event.id else []
        if is_made_up and one.model in (Recall, Write):
            yield from namesakes  # Of the same call of a tool, whatever was made of it.
        moments = [moment for place in one.places if (moment := self._moments[place]).rows]
        if not moments:
            return
        keys, texts = self._earlier.spellings(event.id), self._earlier.texts(item)
        may_differ = is_made_up or not event.id or len(keys) > 1
        for row in chain(namesakes, _near(moments, texts) if may_differ else ()):
            is_named_alike = row["key"] in keys or (
                is_made_up and MADE_UP.fullmatch(row["key"].removesuffix("-q") or event.id.removesuffix("-q"))
            )
            if (
                is_named_alike
                and self._taken[one.model].get(row["id"], item.identity) == item.identity
                and ((event.id and row["key"] in keys) or self._is_in_place(one, row))
                and self._has_text(row, texts)
                and self._has_the_rest(one, row, only_telling=is_made_up)
            ):
                yield row

    def _is_in_place(self, one: _Sought, row: Row) -> bool:
        """With no id and no time, only what comes before a "yes" tells it from another."""
        if row["time"] or row.get("answer") or row.get("role") == "system":
            return True
        if one.follows is None and one.model is Message:
            return row["id"] in self._moments[_Place(Message, row["conversation_id"], None)].openings
        return one.follows is not False

    def _has_text(self, row: Row, texts: Collection[str]) -> bool:
        if marks := row.get("passages"):
            row = {"text": joined(marks, load_passages(self._earlier.origin.project, marks))}
        return any(masks(_text_of(row), text) for text in texts)

    def _has_the_rest(self, one: _Sought, row: Row, *, only_telling: bool) -> bool:
        sent = self._earlier.as_sent(one.item)
        columns = rows.columns_for(sent)
        names = columns.keys() & _TELLING if only_telling else columns.keys() - {*rows.DERIVED, *MAIN_TEXTS}
        if row["seq"] is None:
            names.discard("seq")  # An importer may since have learnt to number them.
        if isinstance(sent, events.WriteEvent) and (not sent.memory or (only_telling and sent.text)):
            names.remove("memory")  # It is made from the text.
        if isinstance(sent, events.SnapshotEvent) and not self._lists_the_same(row, sent):
            return False
        return all(
            row[name] in self._earlier.times(value, row["origin_id"])
            if isinstance(value := columns[name], CellTime)
            else fits(row[name], value, self._earlier.spellings, is_free=name == "metadata")
            for name in names
        )

    def _lists_the_same(self, row: Row, sent: events.SnapshotEvent) -> bool:
        listed = sorted(rows.listings_for(sent), key=itemgetter("memory"))
        names = [name for name in (listed[0] if listed else ["memory"]) if name != "fingerprint"]
        stored = sorted(listings_by_pk(row["listed"], *names).values(), key=itemgetter("memory"))
        return fits(stored, [{name: one[name] for name in names} for one in listed], self._earlier.spellings)

    def _take(self, one: _Sought, row: Row | None) -> None:
        if row is None:
            return
        one.twin, event = row, one.item.event
        self._taken[one.model][row["id"]] = one.item.identity
        stored = Address(
            *(
                theirs if own and theirs else own
                for own, theirs in zip(one.address, row["address"], strict=True)
            )
        )
        if stored != one.address:
            self._respelled[one.address] = stored
        if one.model is Message and event.id and event.id != row["key"]:
            self._answers[one.address, event.id] = Message(key=row["key"], identity=row["identity"]).public_id

    def _settled(self, one: _Sought) -> Identified:
        item = one.item
        if address := self._respelled.get(one.address):
            item = item.changed(
                **{
                    name: value
                    for name, value in address._asdict().items()
                    if value and getattr(item.event, name)
                }
            )
        if row := one.twin:
            self.differing += row["time"] != item.event.time or (
                row["content_hash"] != item.content_hash
                and _text_of(row) != _text_of(vars(item.event))
                and one.model is not Prompt
            )
            return replace(item, identity=row["identity"], content_hash=row["content_hash"])
        # It is new, although a row that was read by another clock has its hashes.
        while (
            isinstance(item.event.time, CellTime)
            and not item.event.id
            and any(self._namesakes(one, item.identity))
        ):
            item = replace(item, identity=hash64(item.identity))
        return item


def _near(moments: Sequence[_Moment], texts: Collection[str]) -> Iterator[Row]:
    words = {word for text in texts for word in text.split()}
    yield from sorted((row for one in moments for row in one.shelf.near(words)), key=itemgetter("place"))


def _text_of(row: Row) -> str:
    return str(next((row[name] for name in MAIN_TEXTS if name in row), ""))
