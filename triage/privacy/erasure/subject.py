"""Whom an erasure is of, as conditions on rows."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from django.db.models import Q, QuerySet

from triage.intake.leaks import Described, may_be_a_namesakes, owner_of, result_name
from triage.intake.models import HAS_NOTHING, Conversation, Recall, Trace, User
from triage.intake.tombstones import ERASED, Name
from triage.projects.models import Project, folded

# Thai, Chinese, Japanese and Korean put no space between a name and the next word.
_SPACED_LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]"

Known = Callable[[Name | None], bool]
"""Whether this erasure has a tombstone for the name."""


@dataclass(frozen=True)
class Subject:
    """A user, or with no user a whole tenant."""

    project: Project
    tenant: str
    user: str
    known: Known = lambda name: False

    def __str__(self) -> str:
        if not self.user:
            return f"the tenant {_shown(self.tenant)}"
        return f"the user {_shown(self.user)}" + (f" of {_shown(self.tenant)}" if self.tenant else "")

    @property
    def name(self) -> str:
        return self.user or self.tenant

    @property
    def users(self) -> QuerySet[User]:
        return self.project.users.filter(Q(name=self.user) if self.user else Q(), tenant=self.tenant)

    @property
    def conversations(self) -> QuerySet[Conversation]:
        return self.project.conversations.filter(
            Q(user__in=self.users) if self.user else Q(tenant=self.tenant)
        )

    @property
    def traces(self) -> QuerySet[Trace]:
        return self.project.traces.filter(Q(user=self.user) if self.user else Q(), tenant=self.tenant)

    @property
    def is_stored(self) -> bool:
        users = self.users
        return users.exclude(pk__in=users.filter(HAS_NOTHING)).exists() or self.conversations.exists()

    @cached_property
    def user_ids(self) -> set[str]:
        return {self.user} if self.user else set(self.users.exclude(name="").values_list("name", flat=True))

    @property
    def namesakes(self) -> QuerySet[User]:
        """Users of another tenant, or of none, who have one of their ids."""
        ids = [self.user] if self.user else self.users.exclude(name="").values("name")
        return self.project.users.filter(name__in=ids).exclude(tenant=self.tenant)

    def lookalikes(self) -> list["Subject"]:
        """Those with this id in another tenant or in none, or but for case, spaces or invisible marks."""
        wanted, found = folded(self.name), set[tuple[str, str]]()
        for tenant, user in self.project.users.values_list("tenant", "name").iterator():
            if folded(user if self.user else tenant) == wanted:
                found.add((tenant, user if self.user else ""))
        others = (Subject(self.project, *one) for one in sorted(found - {(self.tenant, self.user)}))
        return [one for one in others if one.is_stored]

    def owns(self, result: Described, tenant: str) -> bool:
        """Of a recall in that tenant. Their bare id means them, unless the tenant has such a user too."""
        owner = owner_of(result, tenant)
        if any(owner) and owner[0] == self.tenant and self.user in ("", owner[1]):
            return True
        if not result.get("tenant") and owner[1] in self.user_ids and owner not in self._others:
            return True
        return self.known(result_name(result)) and not may_be_a_namesakes(result, tenant, self.project.pk)

    @cached_property
    def _others(self) -> set[tuple[str, str]]:
        empty = self.namesakes.filter(HAS_NOTHING)
        return set(self.namesakes.exclude(pk__in=empty).values_list("tenant", "name"))

    def in_spans(self) -> Q:
        """Finds the traces whose spans name them as an owner."""
        name = json.dumps(self.name, ensure_ascii=False)
        keys = ("user", "noted_user") if self.user else ("tenant", "noted_tenant")
        return Q(*(("spans__contains", f'"{key}":{name}') for key in keys), _connector=Q.OR)


def recalled(project: Project, *conditions: Q) -> Iterator[tuple[int, Described, str]]:
    """Each result of the project's recalls, between its recall's pk and tenant."""
    recalls = Recall.objects.filter(*conditions, conversation__project=project)
    for pk, results, tenant in recalls.values_list("pk", "results", "conversation__tenant").iterator():
        yield from ((pk, result, tenant) for result in results or ())


def _shown(name: str) -> str:
    return name if name == name.strip() else f"“{name}”"


def unnamer(names: Iterable[str]) -> Callable[[str], str]:
    """Takes these out of a text, where they stand as words."""

    def as_word(name: str) -> str:
        before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, name[0]) else ""
        after = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, name[-1]) else ""
        return before + re.escape(name) + after

    words = map(as_word, sorted(filter(None, map(str.strip, names)), key=len, reverse=True))
    return partial(re.compile("|".join([re.escape(ERASED), *words]), re.IGNORECASE).sub, ERASED)
