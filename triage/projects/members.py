"""Who belongs to a project, and in what role."""

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.db.models import Q, QuerySet

from triage.projects import audit
from triage.projects.credentials import create_link
from triage.projects.errors import Forbidden, Refused
from triage.projects.models import Link, Member, Membership, Project, Role, folded

OWNER_NAME = "owner"


def _member_named(name: str) -> Member:
    name = Member.normalize_username(name.strip())
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise Refused("A member's name needs 1 to 100 printable characters.")
    defaults = {"password": make_password(None), "is_owner": name == OWNER_NAME}
    return Member.objects.named(name) or Member.objects.get_or_create(name=name, defaults=defaults)[0]


def instance_owner() -> Member:
    """Whoever can run commands here owns the instance, so their member is created on demand."""
    return _member_named(OWNER_NAME)


def membership_of(member: Member, project: Project) -> Membership | None:
    if member.is_owner:
        return Membership(project=project, member=member, role=Role.ADMIN)
    return member.memberships.filter(project=project).first() if member.is_active else None


def reviewers_of(project: Project) -> QuerySet[Member]:
    may_review = project.memberships.exclude(role=Role.VIEWER).values("member")
    return Member.objects.filter(Q(is_owner=True) | Q(pk__in=may_review), is_active=True).order_by("name")


def find_member(project: Project, name: str) -> Member:
    member = instance_owner() if name == OWNER_NAME else Member.objects.named(name)
    if member is None or membership_of(member, project) is None:
        raise Refused(f"{name} is not a member of {project}. Add them first: badcase member add {name}")
    return member


@transaction.atomic
def add_member(*, project: Project, name: str, role: Role, by: Member | None = None) -> Member:
    """Adds a new or known member to the project, or changes their role."""
    if folded(name) == OWNER_NAME:
        raise Refused("The owner is already an admin of every project. Choose another name.")
    member = _member_named(name)
    _refuse_own_change(member, by)
    _, joined = Membership.objects.update_or_create(project=project, member=member, defaults={"role": role})
    if joined:  # Another project's admin may still hold a link that they made for this member.
        member.links.filter(purpose=Link.Purpose.PASSWORD).delete()
    kind = "added a member" if joined else "changed a role"
    audit.record(kind, project=project, member=by, detail=f"{member} as {role}")
    return member


@transaction.atomic
def remove_member(*, project: Project, member: Member, by: Member | None = None) -> None:
    """Their verdicts stay, under their name."""
    _refuse_own_change(member, by)
    project.memberships.filter(member=member).delete()
    project.tokens.filter(member=member).delete()
    member.links.filter(project=project).delete()
    audit.record("removed a member", project=project, member=by, detail=member.name)


def _refuse_own_change(member: Member, by: Member | None) -> None:
    if member == by:
        raise Refused("Ask another admin to change your own role, so that the project keeps one.")


def may_reset(admin: Member, member: Member) -> bool:
    """A password opens all of a member's projects, so only an admin of them all may reset it."""
    if admin.is_owner:
        return True
    administered = admin.memberships.filter(role=Role.ADMIN).values("project")
    return not member.is_owner and not member.memberships.exclude(project__in=administered).exists()


@transaction.atomic
def password_link(*, project: Project, member: Member, by: Member | None = None) -> str:
    """The path of a link that lets the member choose a password: an invitation, or a reset."""
    if by and not may_reset(by, member):
        raise Forbidden(f"{member} also belongs to a project that you do not run. Ask the owner for a link.")
    member.links.filter(purpose=Link.Purpose.PASSWORD).delete()
    audit.record("made a password link", project=project, member=by, detail=f"for {member}")
    return create_link(member=member, purpose=Link.Purpose.PASSWORD, project=project)
