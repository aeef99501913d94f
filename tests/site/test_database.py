import sys

import pytest

from tests.support.instance import Instance

SEEDING = """
from django.db import migrations

def add(apps, editor):
    apps.get_model("projects", "Project").objects.create(slug="seeded", name="Seeded")

class Migration(migrations.Migration):
    dependencies = [("projects", "__latest__")]
    operations = [migrations.RunPython(add)]
"""
WITH_SEEDING = """
from django.conf import settings
from triage.jobs.startup import load
commands = load("triage.cli.commands")
settings.MIGRATION_MODULES = {"site": "seeding"}
commands.run()
"""


def test_a_new_database_gets_the_rows_that_a_migration_adds(tmp_path, postgres_url):
    (tmp_path / "seeding").mkdir()
    (tmp_path / "seeding/__init__.py").touch()
    (tmp_path / "seeding/0001_initial.py").write_text(SEEDING)
    with Instance(tmp_path, postgres_url=postgres_url, program=[sys.executable, "-c", WITH_SEEDING]) as new:
        new.run("status")
        assert new.sql("SELECT slug FROM projects_project ORDER BY id") == [("seeded",), ("default",)]


@pytest.mark.one_mode
def test_other_accounts_cannot_read_a_database_in_a_folder_that_was_already_there(instance):
    home = instance.folder / "home"
    home.chmod(0o755)
    (home / "badcase.sqlite3").chmod(0o644)
    with instance.connect() as reader:  # Keeps the log and its index in being.
        reader.execute("SELECT * FROM projects_project")
        instance.run("status")
        assert [path.stat().st_mode & 0o777 for path in home.glob("badcase.sqlite3*")] == [0o600] * 3
