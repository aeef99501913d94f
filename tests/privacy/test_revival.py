"""A restore over a database does not undo its erasures, or give back the access that it withdrew."""

import gzip
from pathlib import Path

import pytest
from django.test import Client

from tests.support.backups import back_up, restore
from tests.support.erasing import MARKS, erase, hers, leak
from tests.support.events import message, send, story, work
from tests.support.instance import Instance
from tests.support.remains import tables_with
from triage.intake.models import Erasure, EventLog
from triage.privacy.erasure import lift, request_erasure, subject_of
from triage.privacy.erasure.receipt import receipt_of
from triage.projects.credentials import create_token, revoke_token
from triage.projects.members import add_member, remove_member
from triage.projects.models import Member, Project, Role
from triage.projects.projects import project_named


@pytest.fixture
def project(transactional_db):
    return project_named("default")


def names(project):
    return sorted(project.users.values_list("name", flat=True))


def test_an_older_backup_revives_nobody_even_if_the_restore_is_cut_off_and_repeated(project):
    unnamed = [message("late", "user", "My quokka"), message("1", "user", "Nobody's")]
    others = [*story("jo"), *story("back"), *story("slow"), *story("kim", tenant="initech")]
    send(project, [*hers(), *leak(), *unnamed, *others])
    backup = back_up()
    send(project, [message("late", "user", "Hi", user="newcomer"), message("1", "user", "Hi", user="jo")])
    send(project, [message("1", "user", "Hi", user="zelda")])
    receipts = [receipt_of(erase(project, *ids)) for ids in [("zelda",), ("newcomer",), (None, "initech")]]
    lift(erasure=erase(project, "back"))
    request_erasure(subject=subject_of(project, tenant="", user="slow"))
    erase(project_named("later"))

    restore(backup, replace=True)
    assert send(project, [*hers(), *story("slow")], harvest=False).accepted == 0  # Before any job has run.
    restore(backup, replace=True)
    work(project)

    assert names(project) == ["jo"]
    assert not tables_with("initech", *MARKS)
    assert project.conversations.get(key="1").messages.get().text == "Nobody's"
    again = [receipt_of(project.erasures.get(pk=one.id)) for one in receipts]
    assert [one.removed for one in again] == [one.removed for one in receipts]
    assert not project.erasures.filter(finished=None).exists()
    assert send(project, story("back")).accepted == len(story())
    assert send(Project.objects.get(slug="later"), hers()).accepted == 0


def test_a_backup_with_another_key_keeps_the_erasures_of_both(project):
    send(project, [*hers(), *story("jo"), *story("kim")])
    erase(project, "kim")
    backup = back_up()
    Erasure.objects.all().delete()  # As in an instance that was set up anew.
    EventLog.objects.update(key="")
    hers_erased, _ = erase(project), erase(project, "kim")

    restore(backup, replace=True)
    work(project)

    assert send(project, [*hers(), *story("kim")]).accepted == 0
    assert (names(project), tables_with(*MARKS)) == (["jo"], set())
    lift(erasure=project.erasures.get(pk=hers_erased.pk))
    lift(erasure=erase(project, "kim"))
    assert send(project, [*hers(), *story("kim")]).rejected == []


def test_a_lift_and_withdrawn_access_outlast_a_restore(project):
    gone, demoted, promoted = (add_member(project=project, name=name, role=Role.REVIEWER) for name in "abc")
    tokens = [create_token(project=project, member=member) for member in (gone, demoted, promoted)]
    demoted.set_password("the one that got out")
    demoted.save()
    erasure = erase(project)
    backup = back_up()
    lift(erasure=erasure)
    remove_member(project=project, member=gone)
    revoke_token(token=demoted.tokens.get())
    project.memberships.filter(member=demoted).update(role=Role.VIEWER)
    project.memberships.filter(member=promoted).update(role=Role.ADMIN)
    demoted.set_password("a new password")
    demoted.save()

    restore(backup, replace=True)

    replies = [Client().get("/api/v1/status", headers={"Authorization": f"Bearer {one}"}) for one in tokens]
    assert [reply.status_code for reply in replies] == [401, 401, 200]
    assert dict(project.memberships.values_list("member__name", "role")) == {"b": "viewer", "c": "reviewer"}
    assert Member.objects.get(name="b").check_password("a new password")
    assert send(project, hers()).rejected == []


def test_the_command_applies_an_erasure_that_the_first_release_recorded(project, tmp_path):
    send(project, [*hers("soon erased"), *story("jo")])
    (tmp_path / "older.zip").write_bytes(back_up())
    released = Path(__file__).parents[1] / "releases/0.1.0/badcase.sqlite3.gz"
    (tmp_path / "home").mkdir()
    (tmp_path / "home/badcase.sqlite3").write_bytes(gzip.decompress(released.read_bytes()))
    with Instance(tmp_path) as instance:
        assert instance.json("restore", "older.zip", "--replace")["erasures"]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file())
    assert [word in stored for word in (b"quokka", b"soon erased", b"jo/now")] == [False, False, True]
