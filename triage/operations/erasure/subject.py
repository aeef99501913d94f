"""Whom an erasure is of, as conditions on rows."""

import json
import re
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet

from triage.intake.models import Conversation, User
from triage.intake.tombstones import ERASED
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

    def is_(self, tenant: str, user: str) -> bool:
        return tenant == self.tenant and (not self.user or user == self.user)

    def in_json(self, column: str, *, separator: str = ": ") -> Q:
        """Finds JSON text that names them as an owner. Only PostgreSQL keeps other scripts unescaped."""
        key = "user" if self.user else "tenant"
        spellings = {json.dumps(self.name, ensure_ascii=escape) for escape in (True, False)}
        return Q(*((f"{column}__contains", f'"{key}"{separator}{one}') for one in spellings), _connector=Q.OR)

    def unnamed(self, text: str) -> str:
        return self._word.sub(ERASED, text)

    @cached_property
    def _word(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![^\W_]){re.escape(self.name)}(?![^\W_])", re.IGNORECASE)
