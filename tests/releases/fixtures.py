"""What goes into a release's folder. All of its data is model-written."""

import gzip
import io
import json
import re
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

from django.db import connection
from django.test import Client
from django.urls import URLResolver, get_resolver
from typer.testing import CliRunner

from evals.runs.record import read_run
from evals.sets.files import export_set, parse_set
from tests.support.backups import back_up, rows_in
from tests.support.everything import PASSWORD, SAYINGS, fill
from triage.cli.commands import app
from triage.projects.models import Member
from triage.site import database, home

RELEASES = Path(__file__).resolve().parent
TARGET = "triage.operations.demo.target:target"
PHRASES = [*SAYINGS, "I already told you", "Is vegetarian", "seared steak"]
SET = """
name: 核心
k: 2
stores:
  ines:
    memories:
      - {id: m1, text: Lives in Porto, time: 2026-01-05, valid_to: 2026-03-03}
      - {id: m2, text: Lives in Ghent, time: 2026-03-03, supersedes: m1, kind: fact, sources: [s1]}
      - {id: m3, text: Plays the oboe, time: 2026-01-06}
    shared:
      - {id: t1, text: The shop closes on Sundays}
  李雷:
    memories:
      - {id: m1, text: 对花生过敏 (allergic to peanuts), time: 2026-02-01}
      - {id: m2, text: Живёт в Казани, time: 2026-02-02}
cases:
  - id: home-town
    store: ines
    question: Who lives in Ghent?
    time: 2026-04-01
    tags: [changed-fact]
    expect: {recalled: [{id: m2}], stored: [{any: [Ghent, Gent]}], sources: [s1]}
  - id: forgotten
    store: ines
    question: Who plays the oboe?
    forget: [m3]
    split: confirm
    expect: {not_recalled: [oboe], not_stored: [oboe], not_in_answer: [oboe]}
  - id: 过敏
    store: 李雷
    neighbours: [ines]
    question: 我对什么过敏？
    query: allergic to peanuts
    k: 1
    history: [{role: user, text: 你好}, {role: assistant, text: 你好！}]
    expect: {recalled: [花生], not_recalled: [Ghent]}
  - id: never-told
    store: 李雷
    question: Как зовут мою кошку?
    open: true
    expect: {recalled: [Мурка]}
"""


def write_release():
    database.prepare()
    with patch("secrets.token_urlsafe", side_effect=(f"fictional-{n:04}" for n in range(1000))):
        rows, token = fill()
    expected = {
        "member": "ada",
        "password": PASSWORD,
        "token": token,
        "pages": _pages(rows),
        **_answers(token),
    }

    backup = back_up()
    connection.cursor().execute("VACUUM INTO 'copy.sqlite3'")
    files = {
        "badcase.sqlite3.gz": gzip.compress(Path("copy.sqlite3").read_bytes(), mtime=0),
        "backup.zip": backup,
    }
    expected["rows"] = {table: len(found) for table, found in rows_in(backup).items()}

    Path("set.yaml").write_text(export_set(parse_set(SET)), encoding="utf-8")
    done = CliRunner().invoke(app, ["replay", "set.yaml", "--target", TARGET, "--out", "run.json"])
    assert done.exit_code == 0, done.output
    run = read_run(Path("run.json"))
    expected["set"] = {"target": TARGET, "hash": run.set_hash, "outcomes": run.summary()["cases"]}
    files |= {name: Path(name).read_bytes() for name in ("set.yaml", "run.json")}
    files["expected.json"] = (json.dumps(expected, ensure_ascii=False, indent=1) + "\n").encode()

    _refuse_paths(files)
    folder = RELEASES / version("badcase")
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    print(f"Wrote {sum(map(len, files.values())):,} bytes to {folder}.")
    if empty := [table for table, count in expected["rows"].items() if not count]:
        sys.exit(f"Give these a row in tests/support/everything.py, and run this again: {', '.join(empty)}")


def _routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from _routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def _pages(rows):
    """Each page that opens, with its phrases. A list has none, since it may depend on the date."""
    client, pages = Client(), {}
    client.force_login(Member.objects.get(name="ada"))
    for route in _routes(get_resolver().url_patterns):
        path = re.sub(r"([\w-]+)/<int:\w+>", lambda found: f"{found[1]}/{rows[found[1]].pk}", route)
        path = "/" + path.replace("<slug>", "default").replace("<slug:format>", "csv")
        if path.startswith("/p/") and (page := client.get(path)).status_code == 200:
            pages[path] = [text for text in PHRASES if "<int:" in route and text.encode() in page.getvalue()]
    return pages


def _answers(token):
    api = Client(headers={"Authorization": f"Bearer {token}"})
    status = api.get("/api/v1/status").json()
    del status["jobs"]
    return {"status": status, "cases": api.get("/api/v1/cases").json()["items"]}


def _refuse_paths(files):
    with zipfile.ZipFile(io.BytesIO(files["backup.zip"])) as backup:
        plain = [
            *files.values(),
            gzip.decompress(files["badcase.sqlite3.gz"]),
            *map(backup.read, backup.namelist()),
        ]
    for path in (home.HOME, RELEASES.parents[1], Path.home(), Path(sys.prefix)):
        assert not any(bytes(path) in content for content in plain), f"A fixture names {path}."
