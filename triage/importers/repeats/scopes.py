"""The stored conversations, or users' stores, that some events could belong to."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from triage.importers.repeats.earlier import Earlier
from triage.intake.bulk import pages
from triage.intake.events import Event, SnapshotEvent, WriteEvent


class Address(NamedTuple):
    conversation: str
    """Blank for a store."""
    tenant: str
    user: str


class Scope(NamedTuple):
    pk: int
    address: Address
    ended: datetime | None = None

    def may_have(self, time: datetime | None) -> bool:
        """Live traffic is nearly always later than all that its conversation holds."""
        return not (time and self.ended and time > self.ended)


def addresses_of(events: Sequence[Event]) -> list[Address]:
    """An event that names nobody is taken to be for whoever its conversation named last."""
    named: dict[str, Address] = {}
    found = []
    for event in events:
        if isinstance(event, WriteEvent | SnapshotEvent):
            found.append(Address("", event.tenant, event.user))
            continue
        if event.tenant or event.user or event.conversation not in named:
            named[event.conversation] = Address(event.conversation, event.tenant, event.user)
        found.append(named[event.conversation])
    return found


def scopes_at(addresses: Sequence[Address], earlier: Earlier) -> dict[Address, list[Scope]]:
    project, given = earlier.origin.project, earlier.origin.default_user
    spelled = {address: list(map(earlier.spellings, address)) for address in set(addresses)}
    stored: dict[str, dict[str, list[Scope]]] = defaultdict(lambda: defaultdict(list))
    others: set[int] = set()
    for page in pages({key for keys, _, _ in spelled.values() for key in keys} - {""}):
        found = project.conversations.filter(key__in=page)
        for pk, key, tenant, user, is_given, ended in found.values_list(
            "pk", "key", "tenant", "user__name", "is_given", "ended"
        ):
            stored[key][user or ""].append(Scope(pk, Address(key, tenant, user or ""), ended))
            if is_given and given and user != given:
                others.add(pk)
    for page in pages(
        {name for one, (*_, names) in spelled.items() if not one.conversation for name in names}
    ):
        for pk, tenant, name in project.users.filter(name__in=page).values_list("pk", "tenant", "name"):
            stored[""][name].append(Scope(pk, Address("", tenant, name)))

    def at(address: Address) -> list[Scope]:
        keys, tenants, names = spelled[address]
        if not address.conversation:
            return [one for name in names for one in stored[""][name] if one.address.tenant in tenants]
        return [
            one
            for key in keys & stored.keys()
            for name in ({*names, ""} if address.user else stored[key])
            for one in stored[key].get(name, ())
            if (not address.tenant or one.address.tenant in {*tenants, ""})
            and (address.user or one.pk not in others)
        ]

    return {address: sorted(at(address)) for address in spelled}
