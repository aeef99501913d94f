"""Follows an erased user's cases and stores through the edits of a set, and their copies in other sets."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from evals import sets
from triage.intake.tombstones import Name
from triage.replay.drafts import NEIGHBOUR_SUFFIX
from triage.replay.sets import case_name, store_name


@dataclass
class Lineage:
    """What a set has held in any version. Within it, an id or a store's name always means the same one."""

    ids: set[str]
    """Of the cases that go."""
    stores: set[str]
    """The names of the stores that go."""
    _cases: dict[Name, tuple[str, list[str]]] = field(default_factory=dict)
    _stores: dict[Name, str] = field(default_factory=dict)

    @property
    def names(self) -> list[Name]:
        return [*self._cases, *self._stores]

    def read(self, content: sets.Set) -> None:
        self._cases |= {case_name(case): (case.id, case.store_names) for case in content.cases}
        filled = {name: store for name, store in content.stores.items() if store.seeds or store.messages}
        self._stores |= {store_name(name, store): name for name, store in filled.items()}

    def claim(self, known: set[Name], drafted: set[str]) -> set[Name]:
        """Marks what is known to be theirs, and returns every form that it has had here."""
        self.ids |= {key for name, (key, _) in self._cases.items() if name in known}
        self.stores |= {store for name, store in self._stores.items() if name in known}
        self.stores |= {key + suffix for key in self.ids & drafted for suffix in ("", NEIGHBOUR_SUFFIX)}
        self.ids |= {key for key, stores in self._cases.values() if self.stores.intersection(stores)}
        cases = {name for name, (key, _) in self._cases.items() if key in self.ids}
        return cases | {name for name, store in self._stores.items() if store in self.stores}

    def without_theirs(self, content: sets.Set) -> sets.Set:
        """A store that only their cases used goes too. It may be another user's, so it has no tombstone."""
        kept = tuple(case for case in content.cases if case.id not in self.ids)
        unused = {name for case in content.cases if case.id in self.ids for name in case.store_names}
        going = self.stores | (unused - {name for case in kept for name in case.store_names})
        stores = {name: store for name, store in content.stores.items() if name not in going}
        return content.model_copy(update={"cases": kept, "stores": stores})


def follow(lineages: Collection[Lineage], drafted: set[str], is_known: Callable[[Name], bool]) -> set[Name]:
    """All that is theirs, for its tombstones. It takes rounds, since an edited copy may have been copied."""
    known = {name for lineage in lineages for name in lineage.names if is_known(name)}
    while new := {name for lineage in lineages for name in lineage.claim(known, drafted)} - known:
        known |= new
    return known
