"""Finds whom an erasure is of: from the ids that somebody gave, or after a restore from its hash."""

from collections.abc import Iterator

from evals.errors import Refused
from triage.intake.leaks import owner_of
from triage.intake.models import Erasure
from triage.intake.payloads import as_id
from triage.intake.tombstones import Tombstones, owner_names
from triage.intake.values import storable
from triage.privacy.erasure.subject import Subject, recalled
from triage.projects.models import Project

MOST_SUGGESTED = 5


def subject_of(project: Project, *, tenant: str, user: str | None) -> Subject:
    """Refuses what is probably a slip, since a receipt for nobody would reassure.

    Events keep the spaces around an id and tables drop them, so they count only if somebody has them.
    """
    if any(storable(name) != name for name in (tenant, user or "")):
        raise Refused("An id cannot hold that character. Copy it from the Users page.")
    exact = Subject(project, as_id(tenant), as_id(user))
    if exact.name and user != "" and _is_somebody(exact):
        return exact
    subject = Subject(project, exact.tenant.strip(), exact.user.strip())
    if user is not None and not subject.user:  # A script's unset variable must not widen it to the tenant.
        raise Refused("The user's id is empty. To erase a whole tenant, leave the user out.")
    if not subject.name:
        raise Refused("Name a user, a tenant, or a user and their tenant.")
    if not _is_somebody(subject) and (others := subject.lookalikes()[:MOST_SUGGESTED]):
        if {other.user for other in others} == {subject.user} != {""}:
            tenants = (f"the tenant {one.tenant}" if one.tenant else "no tenant" for one in others)
            known = f"a user of that name with {', '.join(tenants)}"
        else:
            known = ", and ".join(map(str, others))
        raise Refused(f"Nothing is stored for {subject}, but there is {known}. Say which.")
    return subject


def _is_somebody(subject: Subject) -> bool:
    """Asking twice must not turn to a lookalike the second time, so those who were erased still count."""
    if subject.is_stored:
        return True
    tombstones = Tombstones.of(subject.project)
    marks = [mark for name in owner_names(subject.tenant, subject.user) for mark in tombstones.marks(name)]
    return any(one.matched is not False for one in subject.project.erasures.filter(mark__in=marks))


def ids_behind(erasure: Erasure) -> tuple[str, str] | None:
    """The tenant and the user whose hash it has, if the project's rows name them anywhere."""
    tombstones = Tombstones.of(erasure.project)
    for tenant, user in _named_in(erasure):
        owner = tenant, "" if erasure.is_of_tenant else user
        if erasure.mark in tombstones.marks(("owner", *owner)):
            return owner
    return None


def _named_in(erasure: Erasure) -> Iterator[tuple[str, str]]:
    project = erasure.project
    owners = {
        *project.users.values_list("tenant", "name"),
        *project.traces.values_list("tenant", "user"),
        *((tenant, "") for tenant in project.conversations.values_list("tenant", flat=True).distinct()),
    }
    yield from owners
    named = {owner_of(result, of) for _, result, tenant in recalled(project) for of in (tenant, "")}
    for stored in project.sets.iterator(1):
        for tenant, _, user in (name.rpartition("/") for name in stored.content.stores):
            named.add((tenant.strip(), user.strip()))
    named.update(("", user) for user in project.imports.values_list("default_user", flat=True))
    yield from named - owners
