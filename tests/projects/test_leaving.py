"""Nothing that a removed member knew or kept opens a project again."""

import re

import pytest
from django.test import Client

from triage.projects.credentials import create_link
from triage.projects.members import add_member, password_link, remove_member
from triage.projects.models import Link, Role
from triage.projects.projects import project_named

OLD = "the old password"
NEW = {"new_password1": "plum tree lantern", "new_password2": "plum tree lantern"}


def signs_in(name, password):
    return Client().post("/sign-in/", {"username": name, "password": password}).status_code == 302


@pytest.fixture
def leaver(reviewer):
    reviewer.set_password(OLD)
    reviewer.save()
    return reviewer


def remove_and_keep_the_account(*, project, member):
    """As release 0.1.0 left its data."""
    project.memberships.filter(member=member).delete()


@pytest.mark.parametrize("remove", [remove_member, remove_and_keep_the_account])
def test_a_name_that_is_invited_anew_starts_with_no_way_in(project, leaver, signed_in, with_token, remove):
    browser, api = signed_in(leaver), with_token(leaver)
    links = [create_link(member=leaver, purpose=purpose) for purpose in Link.Purpose]
    remove(project=project, member=leaver)
    newcomer = add_member(project=project, name="RUI", role=Role.ADMIN)

    assert not signs_in("rui", OLD)
    assert browser.get("/p/default/").status_code == 302
    assert api.get("/api/v1/cases").status_code == 401
    assert [Client().get(link).status_code for link in links] == [410, 410]
    Client().post(password_link(project=project, member=newcomer), NEW)
    assert signs_in("rui", NEW["new_password1"])


def test_leaving_the_last_project_signs_a_member_out_for_good(project, leaver, signed_in):
    other, browser = project_named("other"), signed_in(leaver)
    add_member(project=other, name="rui", role=Role.VIEWER)
    remove_member(project=project, member=leaver)
    assert (signs_in("rui", OLD), browser.get("/p/other/").status_code) == (True, 200)
    remove_member(project=other, member=leaver)
    assert (signs_in("rui", OLD), browser.get("/password/").status_code) == (False, 302)


@pytest.mark.parametrize("change", [{"action": "remove"}, {"role": "reviewer"}])
def test_a_former_admin_cannot_use_a_link_that_they_made(project, admin, reviewer, viewer, signed_in, change):
    def link_from(maker, member):
        page = f"/p/default/settings/members/{member.memberships.get().pk}/"
        return re.search(r"/link/\w+", signed_in(maker).post(page, {"action": "link"}, follow=True).text)[0]

    former = add_member(project=project, name="fay", role=Role.ADMIN)
    theirs, anothers = link_from(former, reviewer), link_from(admin, viewer)
    signed_in(admin).post(f"/p/default/settings/members/{former.memberships.get().pk}/", change)
    assert (Client().get(theirs).status_code, Client().get(anothers).status_code) == (410, 200)
