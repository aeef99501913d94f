import pytest

from tests.support.instance import Instance

SQLITE = "SELECT tbl_name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL UNION " + (
    "SELECT t.name, c.name || c.type || c.[notnull] FROM sqlite_master t, pragma_table_info(t.name) c"
)
POSTGRESQL = (
    "SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = 'public' UNION "
    "SELECT table_name, concat(column_name, data_type, is_nullable) FROM information_schema.columns "
    "WHERE table_schema = 'public'"
)
LEFT_OUT = {
    "auth_group_permissions",  # Django's own model and migration differ on its id's size. It stays empty.
    "sqlite_stat1",  # The planner's, which any command but `manage` writes.
}


def schema_of(instance):
    applied = instance.sql("SELECT app, name FROM django_migrations")
    parts = instance.sql(POSTGRESQL if instance.is_team else SQLITE)
    return {*applied, *(part for part in parts if part[0] not in LEFT_OUT)}


def test_a_new_database_is_what_the_migrations_would_make(tmp_path, postgres_url, migrated):
    with Instance(tmp_path, postgres_url=postgres_url) as new:
        new.run("status")
        assert schema_of(new) == schema_of(migrated)


@pytest.mark.one_mode
def test_other_accounts_cannot_read_a_database_in_a_folder_that_was_already_there(instance):
    home = instance.folder / "home"
    home.chmod(0o755)
    (home / "badcase.sqlite3").chmod(0o644)
    with instance.connect() as reader:  # Keeps the log and its index in being.
        reader.execute("SELECT * FROM projects_project")
        instance.run("status")
        assert [path.stat().st_mode & 0o777 for path in home.glob("badcase.sqlite3*")] == [0o600] * 3
