"""Whom an erasure is of, as conditions on rows."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django.db.models import Q, QuerySet

from triage.intake.leaks import owner_of
from triage.intake.models import Conversation, User
from triage.intake.tombstones import ERASED
from triage.operations.undoing import HAS_NOTHING
from triage.projects.models import Project


@dataclass(frozen=True)
class Subject:
    """A user, or with no user a whole tenant."""

    project: Project
    tenant: str
    user: str

    def __str__(self) -> str:
        if not self.user:
            return f"the tenant {self.tenant}"
        return f"the user {self.user}" + (f" of {self.tenant}" if self.tenant else "")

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

    @cached_property
    def user_ids(self) -> set[str]:
        return {self.user} if self.user else set(self.users.exclude(name="").values_list("name", flat=True))

    @property
    def namesakes(self) -> QuerySet[User]:
        """Users of another tenant, or of none, who have one of their ids."""
        ids = [self.user] if self.user else self.users.exclude(name="").values("name")
        return self.project.users.filter(name__in=ids).exclude(tenant=self.tenant)

    def owns(self, result: Mapping[str, Any], tenant: str) -> bool:
        """Of a recall in that tenant. Their bare id means them, unless the tenant has such a user too."""
        owner = owner_of(result, tenant)
        if owner[0] == self.tenant:
            return not self.user or owner[1] == self.user
        return not result.get("tenant") and owner[1] in self.user_ids and owner not in self._others

    @cached_property
    def _others(self) -> set[tuple[str, str]]:
        empty = self.namesakes.filter(HAS_NOTHING)
        return set(self.namesakes.exclude(pk__in=empty).values_list("tenant", "name"))

    def in_json(self, column: str, *, separator: str = ": ") -> Q:
        """Finds JSON text that names them as an owner. Only PostgreSQL keeps other scripts unescaped."""
        key = "user" if self.user else "tenant"
        spellings = {json.dumps(self.name, ensure_ascii=escape) for escape in (True, False)}
        return Q(*((f"{column}__contains", f'"{key}"{separator}{one}') for one in spellings), _connector=Q.OR)


def unnamer(names: Iterable[str]) -> Callable[[str], str]:
    """Takes these out of a text, where they stand as words."""
    words = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    return partial(re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])", re.IGNORECASE).sub, ERASED)
