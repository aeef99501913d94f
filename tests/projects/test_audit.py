import csv
import json

import pytest
from typer.testing import CliRunner

from tests.support.events import story
from triage.cli.commands import app
from triage.projects import audit
from triage.projects.members import instance_owner
from triage.projects.models import Act
from triage.site import database

PAGE = "/p/default/settings/audit/"
SET = """
format: 1
name: ines
stores: {ines: {memories: [{id: m1, text: Lives in Ghent}]}}
cases: [{id: city, store: ines, question: Where, expect: {recalled: [Ghent]}}]
"""


def lines(project):
    return list(project.acts.order_by("pk").values_list("member__name", "kind", "detail"))


@pytest.fixture
def run(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(database, "prepare", lambda: None)

    def invoke(command):
        done = CliRunner().invoke(app, command.split(), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout.strip()

    return invoke


def test_commands_leave_lines_that_name_no_user_file_or_secret(project, run, tmp_path):
    (tmp_path / "ines.jsonl").write_text("\n".join(map(json.dumps, story("ines"))))
    (tmp_path / "ines.yaml").write_text(SET)
    run("member add nia --role viewer")
    run("member add NIA --role admin")
    token = run("token create --member nia --label ines")
    run("import ines.jsonl --user ines")
    run("cases")
    run("set import ines.yaml")
    run("set export ines")
    run("target add demo triage.operations.demo.target:target")
    run("project set weekly_goal=5 time_zone=UTC webhook_url=http://127.0.0.1:9/secret")
    assert [(kind, detail) for _, kind, detail in lines(project)] == [
        ("created the project", ""),
        ("added a member", "nia as viewer"),
        ("made a password link", "for nia"),
        ("changed a role", "nia as admin"),
        ("made a password link", "for nia"),
        ("created a token", f"ends in {token[-4:]}, acts as nia"),
        ("imported data", f"import {project.imports.get().pk}"),
        ("exported cases", "1 by a command"),
        ("imported a set", f"set {project.sets.get().pk}, version 1"),
        ("exported a set", f"set {project.sets.get().pk}"),
        ("registered a target", "demo"),
        ("changed settings", "weekly_goal=5, webhook_url"),
    ]
    assert not project.acts.exclude(member=None).exists()


def test_a_new_project_starts_its_trail_with_its_maker(db, signed_in):
    signed_in(instance_owner()).post("/projects/new/", {"name": "Support"})
    assert lines(Act.objects.get().project) == [("owner", "created the project", "")]


def test_a_refused_act_and_a_missing_export_leave_no_line(project, admin, signed_in):
    client, before = signed_in(admin), lines(project)
    client.post("/p/default/settings/members/", {"name": "ｏｗｎｅｒ", "role": "viewer"})
    client.get("/p/default/cases/export.xml")
    assert lines(project) == before


def test_a_removed_members_acts_keep_their_name(project, admin, reviewer, signed_in):
    signed_in(reviewer).get("/p/default/cases/export.json")
    path = f"/p/default/settings/members/{reviewer.memberships.get().pk}/"
    signed_in(admin).post(path, {"action": "remove"})
    assert lines(project)[-2:] == [("rui", "exported cases", "0 as JSON"), ("ada", "removed a member", "rui")]


def test_the_page_lists_the_newest_first_and_exports_what_is_chosen(project, admin, outsider, signed_in):
    for number in range(51):
        audit.record("backed up", project=project, member=None, detail=f"=copy {number}.")
    client = signed_in(admin)
    first, second = client.get(PAGE).text, client.get(PAGE, {"page": 2}).text
    assert ("copy 50." in first, "copy 0." in first, "copy 0." in second) == (True, False, True)
    assert "otto" not in first + second

    download = client.get(f"{PAGE}export.csv", {"kind": "backed up"}).getvalue().decode("utf-8-sig")
    rows = list(csv.DictReader(download.splitlines()))
    assert (len(rows), rows[0]["member"], rows[0]["detail"]) == (51, "", "'=copy 50.")
    assert lines(project)[-1] == ("ada", "exported the audit trail", "as CSV")
