"""Creating, finding and configuring projects."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify

from evals.errors import Conflict, Refused
from triage.projects import audit
from triage.projects.models import Member, Project

DEMO_SLUG = "_demo"  # slugify() strips a leading underscore, so no real project can take this one.


def _slug(name: str) -> str:
    slug = slugify(name, allow_unicode=True)
    if not slug or len(name) > 100:
        raise Refused("A project's name needs a letter or a digit, and at most 100 characters.")
    return slug


def project_named(name: str) -> Project:
    """The project of that name, created on first use. The demo answers only to its own slug."""
    if name == DEMO_SLUG:
        if demo := Project.objects.filter(slug=DEMO_SLUG).first():
            return demo
        raise Refused("There is no demo yet. Start it with: badcase serve --demo")
    return Project.objects.filter(slug=_slug(name)).first() or _get_or_create(name, by=None)[0]


@transaction.atomic
def _get_or_create(name: str, *, by: Member | None) -> tuple[Project, bool]:
    project, created = Project.objects.get_or_create(slug=_slug(name), defaults={"name": name.strip()})
    if created:
        audit.record("created the project", project=project, member=by)
    return project, created


def create_project(*, name: str, by: Member | None = None) -> Project:
    project, created = _get_or_create(name, by=by)
    if not created:
        raise Conflict(f"There is already a project called {project.name}. Choose another name.")
    return project


def projects_of(member: Member) -> QuerySet[Project]:
    return Project.objects.all() if member.is_owner else Project.objects.filter(memberships__member=member)


@transaction.atomic
def change_settings(*, project: Project, changes: dict[str, Any]) -> None:
    current = Project.objects.select_for_update(no_key=True).get(pk=project.pk).settings
    project.settings = current.changed(changes)
    project.stored_settings = project.settings.model_dump(mode="json", exclude_defaults=True)
    project.save(update_fields=["stored_settings"])
