"""The forms that make a secret, and inviting a name that is taken."""

import json
import re

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from typer.testing import CliRunner

from triage.cli.commands import app
from triage.projects.members import add_member, remove_member
from triage.projects.models import Link, Member, Role, Token
from triage.projects.projects import project_named
from triage.site import database

MEMBERS, TOKENS = "/p/default/settings/members/", "/p/default/settings/tokens/"


def reload(client, page, form):
    """A browser repeats the request that gave it the page."""
    path = page.request["PATH_INFO"]
    return client.post(path, form) if page.request["REQUEST_METHOD"] == "POST" else client.get(path)


def agree(client, question):
    fields = re.findall(r'<input type="hidden" name="(name|role|agreed)" value="(.*?)"', question.text)
    return client.post(MEMBERS, dict(fields), follow=True)


def test_reloading_after_creating_a_token_makes_no_other(project, admin, signed_in):
    client, form = signed_in(admin), {"scope": "send"}
    page = client.post(TOKENS, form, follow=True)
    secret = re.search(r"bc_[\w-]{40,}", page.text)[0]
    assert secret not in reload(client, page, form).text
    assert Token.objects.get().ending == secret[-4:]
    assert "no-store" in page["Cache-Control"]


def test_a_secret_on_its_way_to_the_page_is_neither_stored_nor_shown_to_another(admin, viewer, signed_in):
    client, other = signed_in(admin), signed_in(viewer)
    reply = client.post(TOKENS, {"scope": "send"})
    assert "bc_" not in str([session.get_decoded() for session in Session.objects.all()])
    other.cookies.update(reply.cookies)
    assert ("bc_" in other.get(TOKENS).text, "bc_" in client.get(TOKENS).text) == (False, True)


@pytest.mark.parametrize("is_reset", [False, True])
def test_reloading_after_making_a_link_leaves_it_working(project, admin, reviewer, signed_in, is_reset):
    client, path, form = signed_in(admin), MEMBERS, {"name": "倪; a", "role": "viewer"}
    if is_reset:
        path, form = f"{MEMBERS}{reviewer.memberships.get().pk}/", {"action": "link"}
    page = client.post(path, form, follow=True)
    assert f"Send this link to <strong>{form.get('name', 'rui')}</strong>" in page.text
    acts = project.acts.count()
    reload(client, page, form)
    assert Client().get(re.search(r"/link/\w+", page.text)[0]).status_code == 200
    assert project.acts.count() == acts


def test_inviting_a_member_again_in_the_same_role_changes_nothing(project, admin, signed_in):
    client, form = signed_in(admin), {"name": "nia", "role": "viewer"}
    link = re.search(r"/link/\w+", client.post(MEMBERS, form, follow=True).text)[0]
    assert "nia is already a viewer" in client.post(MEMBERS, form, follow=True).text
    assert Client().get(link).status_code == 200


def test_inviting_a_member_in_another_role_asks_first(project, admin, reviewer, signed_in):
    client = signed_in(admin)
    question = client.post(MEMBERS, {"name": "RUI", "role": "viewer"})
    assert "rui is already a reviewer" in question.text
    assert reviewer.memberships.get().role == Role.REVIEWER

    add_member(project=project, name="rui", role=Role.ADMIN)
    question = agree(client, question)
    assert "rui is already an admin" in question.text
    assert reviewer.memberships.get().role == Role.ADMIN

    assert "rui now has the viewer role" in agree(client, question).text
    assert (reviewer.memberships.get().role, Link.objects.count()) == (Role.VIEWER, 0)


def test_inviting_a_name_from_another_project_asks_first(project, admin, outsider, signed_in):
    outsider.set_password("their own password")
    outsider.save()
    client, theirs = signed_in(admin), signed_in(outsider)
    question = client.post(MEMBERS, {"name": "otto", "role": "viewer"})
    assert "otto already has an account" in question.text
    assert theirs.get("/p/default/").status_code == 404
    agree(client, question)
    assert theirs.get("/p/default/").status_code == 200


def test_inviting_a_removed_members_name_asks_first_and_gives_a_link(project, admin, reviewer, signed_in):
    remove_member(project=project, member=reviewer)
    client = signed_in(admin)
    question = client.post(MEMBERS, {"name": "rui", "role": "viewer"})
    assert ("rui was a member before" in question.text, reviewer.memberships.count()) == (True, 0)
    assert "/link/" in agree(client, question).text


def test_a_fictional_reviewers_name_is_refused_since_it_could_never_sign_in(project, admin, signed_in):
    add_member(project=project_named("demo"), name="mara", role=Role.REVIEWER)
    Member.objects.filter(name="mara").update(is_active=False)
    page = signed_in(admin).post(MEMBERS, {"name": "mara", "role": "viewer"}, follow=True)
    assert "Choose another name" in page.text
    assert not project.memberships.filter(member__name="mara").exists()


def test_the_command_changes_a_role_and_says_what_it_replaced(project, outsider, monkeypatch):
    def add(*arguments):
        return CliRunner().invoke(app, ["member", "add", *arguments], catch_exceptions=False).stdout

    monkeypatch.setattr(database, "prepare", lambda: None)
    assert "replaces" not in add("nia", "--role", "admin")
    said = add("NIA")
    assert "nia is now a reviewer of default.\nThat replaces their role of admin." in said
    assert "earlier link has stopped working" in said
    assert json.loads(add("nia", "--role", "viewer", "--json"))["previous_role"] == "reviewer"
    assert "the same otto who belongs to another project" in add("otto")
