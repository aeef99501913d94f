import io
import json
import resource
import shutil
import subprocess
import sys
import threading
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from importlib import import_module
from itertools import count
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import JSONField, Value
from django.test import Client

from evals.errors import Refused
from tests.support.backups import back_up, repacked, restore, rows_in, with_manifest
from tests.support.events import message, send, story, work
from tests.support.everything import PASSWORD, fill
from tests.support.instance import Instance, settled
from tests.support.services import until
from triage.intake.models import Message, UploadPart
from triage.jobs.models import Job
from triage.operations.backups import schema
from triage.operations.backups.archive import Backup
from triage.operations.backups.saving import replacing, write_backup
from triage.operations.backups.tables import kept_models
from triage.projects.credentials import create_link, create_token
from triage.projects.members import add_member, instance_owner
from triage.projects.models import Act, Link, Project, Role
from triage.projects.projects import change_settings, project_named

pytestmark = pytest.mark.both_modes  # Each database has its own way to read, drop and fill tables.


@pytest.fixture
def project(transactional_db):
    return project_named("default")


@pytest.fixture
def backup(project):
    send(project, story())
    return back_up()


def stored():
    """Through the ORM, and so not by the code under test."""
    rows = {
        name: list(model._base_manager.order_by("pk").values()) for name, model in kept_models(apps).items()
    }
    return rows | {"projects_act": [act for act in rows["projects_act"] if act["kind"] != "restored"]}


def test_every_table_comes_back_whole_and_the_instance_goes_on(transactional_db, signed_in):
    rows, token = fill()
    project, other = project_named("default"), project_named("客服")
    UploadPart.objects.create(origin=rows["imports"], content=bytes(range(256)))
    first, second = Message.objects.order_by("pk")[:2]
    Message.objects.filter(pk=first.pk).update(metadata=Value(None, JSONField()), text='\\N\t\r\n"\u2028\\.')
    Message.objects.filter(pk=second.pk).update(metadata=None)
    gone = Job.objects.create(project=project, kind="harvest").pk
    Job.objects.filter(pk=gone).delete()
    create_link(member=instance_owner(), purpose=Link.Purpose.SIGN_IN)
    session = signed_in(instance_owner())
    before, backup = stored(), back_up()
    send(project_named("later"), story("zed"))

    assert restore(backup, replace=True) == 0

    assert stored() == before
    assert [row.pk for row in Message.objects.filter(metadata=Value(None, JSONField()))] == [first.pk]
    assert Message.objects.filter(pk=second.pk, metadata__isnull=True).exists()
    assert Job.objects.create(project=project, kind="harvest").pk == gone + 1
    assert {act.project for act in Act.objects.filter(kind="restored")} == {project, other}
    assert Client().post("/sign-in/", {"username": "ada", "password": PASSWORD}).status_code == 302
    assert Client().get("/api/v1/status", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert session.get("/p/default/cases/").url.startswith("/sign-in/")
    assert not Link.objects.exists()
    assert not other.cases.exists()
    work(other)
    assert other.cases.count() == 1


def test_a_backup_is_of_one_moment_and_holds_up_no_sender(project):
    send(project, story())
    before, batches = rows_in(back_up()), count()

    def write(number):
        with closing(connection):
            return send(project, story(f"late {number}"), harvest=False).accepted

    def between_batches(_):
        if (number := next(batches)) % 10 == 0:
            assert sender.submit(write, number).result()

    with ThreadPoolExecutor(1) as sender:
        assert rows_in(back_up(progress=between_batches)) == before
    assert project.users.filter(name__startswith="late").count() > 1


def test_memory_does_not_grow_with_the_data(project):
    send(project, story())
    origin, megabytes = project.imports.get(), 24
    for _ in range(megabytes):
        origin.parts.create(content=bytes(1 << 20))
    tracemalloc.start()
    try:
        reader = Backup(io.BytesIO(back_up()), name="b")
        assert sum(map(len, reader.batches("intake_uploadpart"))) == megabytes
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < (megabytes << 20) / 2


def test_a_file_is_private_and_whole_or_is_not_there(backup, tmp_path):
    path = tmp_path / "b.zip"
    path.write_bytes(backup)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))  # Writes fail as they do on a full disk.
    try:
        with pytest.raises(Refused, match=r"Cannot write .* has room"), replacing(path) as stream:
            write_backup(stream=stream)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == backup

    with replacing(path) as stream:
        write_backup(stream=stream)
    assert path.read_bytes() != backup
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("missing/b.zip", "Cannot write"),
        ("chats.jsonl/b.zip", "Cannot write"),
        (".", "is not a file"),
        ("chats.jsonl", "is not a backup"),
    ],
)
def test_a_backup_takes_the_place_of_nothing_but_a_backup(tmp_path, name, said):
    (tmp_path / "chats.jsonl").write_text("precious")
    with pytest.raises(Refused, match=said), replacing(tmp_path / name):
        pass
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_bad_file_is_refused_before_the_database_is_touched(backup, tmp_path, django_assert_num_queries):
    messages = "tables/intake_message.jsonl"
    inside = backup.index(messages.encode()) + 100
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("manifest.json", "{}")
    files = {
        "is not a backup": [
            b"",
            b'{"type": "message"}\n',
            b"SQLite format 3\0",
            (tmp_path / "other.zip").read_bytes(),
        ],
        "damaged or cut short": [
            *(backup[:size] for size in (50, len(backup) // 2, len(backup) - 1)),
            backup[:inside] + bytes([backup[inside] ^ 1]) + backup[inside + 1 :],
            repacked(backup, messages, lambda lines: lines.partition(b"\n")[2]),
            repacked(backup, "manifest.json", lambda _: b"[]"),
        ],
        "newer release of badcase.*Upgrade badcase": [
            repacked(backup, "badcase-backup", lambda _: b"2\n"),
            with_manifest(backup, lambda it: it["migrations"].append(["intake", "9999_later"])),
            with_manifest(backup, lambda it: it["migrations"].append(["new_app", "0001_initial"])),
        ],
    }
    for said, variants in files.items():
        for file in variants:
            with django_assert_num_queries(0), pytest.raises(Refused, match=said):
                restore(file, replace=True)


def test_no_flipped_bit_changes_what_is_read(backup):
    def read(file):
        reader = Backup(io.BytesIO(file), name="b")
        return reader.manifest, [list(reader.batches(table)) for table in reader.manifest.tables]

    whole, refused = read(backup), 0
    for place in range(0, len(backup), 61):
        try:
            assert (
                read(backup[:place] + bytes([backup[place] ^ 1 << place % 8]) + backup[place + 1 :]) == whole
            )
        except Refused:
            refused += 1
    assert refused > 50


def test_a_restore_that_fails_at_its_end_changes_nothing(backup, project):
    send(project, story("jo"))
    before = stored()
    orphans = with_manifest(
        repacked(backup, "tables/intake_user.jsonl", lambda _: b""),
        lambda it: it["tables"]["intake_user"].update(rows=0),
    )
    with pytest.raises(Refused, match=r"foreign key.*Nothing was changed"):
        restore(orphans, replace=True)
    assert stored() == before


def test_only_an_instance_that_nobody_has_used_counts_as_empty(project, signed_in):
    owner = instance_owner()
    for page in ("", "cases/", "review/", "health/", "settings/"):
        assert signed_in(owner).get(f"/p/default/{page}", follow=True).status_code == 200
    work(project)
    assert not schema.holds_data()
    uses = [
        lambda: send(project, [message("c", "user", "Hello")], harvest=False),
        lambda: project_named("another"),
        lambda: change_settings(project=project, changes={"time_zone": "Asia/Shanghai"}),
        lambda: add_member(project=project, name="vic", role=Role.VIEWER),
        lambda: create_token(project=project),
        lambda: (owner.set_password(PASSWORD), owner.save()),
    ]
    empty = back_up()
    for use in uses:
        with transaction.atomic():
            use()
            with pytest.raises(Refused, match="--replace"):
                restore(empty)
            transaction.set_rollback(True)


LATER = """
from django.db import migrations, models

def shout(apps, editor):
    projects = apps.get_model("projects", "Project").objects
    projects.update(name=models.functions.Upper("slug"))
    apps.get_model("jobs", "Job").objects.create(project=projects.get(), kind="from a migration")

class Migration(migrations.Migration):
    dependencies = {dependencies}
    operations = [migrations.RunPython(shout)]
"""
LAST = """
from django.db import migrations

class Migration(migrations.Migration):
    dependencies = [("jobs", "9001_later")]
    operations = [migrations.RenameField("job", "kind", "sort"), migrations.RemoveField("job", "error")]
"""
SQUASHED = """
from django.db import migrations

class Migration(migrations.Migration):
    replaces = {replaces}
"""


@contextmanager
def later_release(settings, folder):
    """This one, with a change of data, one of schema, and a squash that a backup is partway through."""
    package = shutil.copytree(Path(import_module("triage.jobs.migrations").__file__).parent, folder / "later")
    leaves = MigrationLoader(None).graph.leaf_nodes("jobs")
    (package / "9001_later.py").write_text(LATER.format(dependencies=leaves))
    (package / "9002_last.py").write_text(LAST)
    parts = [("jobs", path.stem) for path in sorted(package.glob("[0-9]*.py"))]
    (package / "9003_squashed.py").write_text(SQUASHED.format(replaces=parts))
    sys.path.insert(0, str(folder))
    settings.MIGRATION_MODULES = {"jobs": "later"}
    try:
        yield
    finally:
        settings.MIGRATION_MODULES = {}
        sys.path.remove(str(folder))


def test_a_later_release_migrates_a_backup_and_this_one_takes_it_back(project, settings, tmp_path):
    send(project, story())
    before, backup = stored(), back_up()
    try:
        with later_release(settings, tmp_path), connection.cursor() as cursor:
            restore(backup, replace=True)
            cursor.execute("SELECT sort FROM jobs_job ORDER BY id DESC")
            assert cursor.fetchone() == ("from a migration",)
            assert Project.objects.get().name == "DEFAULT"
    finally:
        restore(backup, replace=True)
    assert stored() == before
    assert ("jobs", "9002_last") not in MigrationRecorder(connection).applied_migrations()


def test_what_only_sqlite_can_store_does_not_stop_a_move(backup):
    def odd(lines):
        columns = list(rows_in(backup)["intake_message"][0])
        rows = [dict(zip(columns, json.loads(line), strict=True)) for line in lines.splitlines()]
        rows[0] |= {"text": "a\0b", "metadata": json.dumps({"\0": ["\ud800", "\\u0000", "🎋"]})}
        rows[1] |= {"metadata": json.dumps({"🎋": "\\u0000"})}
        return "".join(json.dumps(list(row.values())) + "\n" for row in rows)

    mended = restore(repacked(backup, "tables/intake_message.jsonl", odd), replace=True)
    first, second = Message.objects.order_by("pk").values_list("text", "metadata")[:2]
    assert second[1] == {"🎋": "\\u0000"}
    if connection.vendor == "sqlite":
        assert (mended, first) == (0, ("a\0b", {"\0": ["\ud800", "\\u0000", "🎋"]}))
    else:
        assert (mended, first) == (2, ("a\ufffdb", {"\ufffd": ["\ufffd", "\\u0000", "🎋"]}))


def test_a_busy_instance_moves_to_a_new_data_folder(instance, tmp_path):
    """In team mode the move is from PostgreSQL to SQLite. tests/releases moves the other way."""
    instance.serve()
    api, acknowledged, stop = instance.api("--member", "owner"), [], threading.Event()

    def keep_sending():
        for number in range(2000):
            api.post("/api/v1/events", json=story(f"user {number}")).raise_for_status()
            acknowledged.append(number)
            if stop.wait(0.2):
                return

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(keep_sending)
        try:
            at_least = len(until(lambda: acknowledged))
            saved = instance.json("backup", "b.zip")
        finally:
            stop.set()
        sending.result()
    stories, spare = divmod(saved["tables"]["intake_message"], 5)
    assert (spare, saved["tables"]["intake_recall"]) == (0, stories)
    assert at_least <= stories <= len(acknowledged)
    assert saved["bytes"] == (tmp_path / "b.zip").stat().st_size
    assert "Stop " in instance.run("restore", "b.zip", "--replace", status=2).stderr

    piped = subprocess.run(
        [*instance.program, "backup", "-"], env=instance.env, capture_output=True, check=True
    )
    assert "backed up" in [act["kind"] for act in rows_in(piped.stdout)["projects_act"]]

    (tmp_path / "new/home").mkdir(parents=True)
    with Instance(tmp_path / "new") as new:
        (ruined := tmp_path / "new/home/badcase.sqlite3").write_bytes(b"ruined" * 1000)
        assert "Move it away" in new.run("restore", tmp_path / "b.zip", "--replace", status=2).stderr
        ruined.unlink()
        command, file = [*new.program, "restore", "-", "--json"], (tmp_path / "b.zip").read_bytes()
        restored = subprocess.run(command, input=file, env=new.env, capture_output=True, check=True)
        assert json.loads(restored.stdout)["tables"] == saved["tables"]
        new.serve()
        api.base_url = new.url
        status = settled(api)
        assert (status["messages"], status["jobs"]["failed"]) == (5 * stories, 0)
        assert status["cases"] == stories
