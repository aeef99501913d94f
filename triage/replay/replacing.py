"""What an import would do to the set that already has its name."""

from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import Self

from django.template.defaultfilters import pluralize

from evals import sets
from evals.errors import Conflict
from triage.replay.models import Set


@dataclass(frozen=True)
class Replacement:
    """Counts of cases. One has changed if its stores have."""

    added: int
    changed: int
    removed: int
    fixes: tuple[int, ...]  # Those that lose a test.

    @classmethod
    def of(cls, stored: Set, content: sets.Set) -> Self | None:
        """None if nothing would be replaced."""
        if not stored.size or stored.hash == content.content_hash():
            return None
        old, new = stored.content, content
        before, after = ({case.id: case for case in each.cases} for each in (old, new))
        edited = {name for name, store in old.stores.items() if store != new.stores.get(name)}
        kinds = Counter(
            "removed" if key not in after else "changed"
            for key, case in before.items()
            if case != after.get(key) or edited.intersection(case.store_names)
        )
        tests = stored.origins.filter(removed=False, case__fixes__set=stored)
        fixes = sorted({fix for key, fix in tests.values_list("key", "case__fixes") if key not in after})
        return cls(len(after.keys() - before.keys()), kinds["changed"], kinds["removed"], tuple(fixes))

    def __str__(self) -> str:
        counts = f"{self.removed:,} case{pluralize(self.removed)} removed, {self.changed:,} changed"
        fixes = ", ".join(map(str, self.fixes))
        lost = f", and tests taken from fix{pluralize(len(self.fixes), 'es')} {fixes}" if fixes else ""
        return f"{counts}, {self.added:,} added{lost}"


class NameTaken(Conflict):
    """`consent` stands for replacing exactly this content of the set with exactly that file."""

    def __init__(self, stored: Set, replacement: Replacement, consent: str) -> None:
        super().__init__(f"There is already a set named {stored}.")
        self.stored, self.replacement, self.consent = stored, replacement, consent

    def free_name(self) -> str:
        taken = set(self.stored.project.sets.values_list("name", flat=True))
        return next(name for n in count(2) if (name := f"{self.stored.name[:90]}-{n}") not in taken)
