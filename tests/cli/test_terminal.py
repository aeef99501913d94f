import io
import json

from rich.table import Table
from typer.testing import CliRunner

from triage.cli.commands import app
from triage.cli.terminal import PlainConsole
from triage.site import database

TEXT = "[red]a\x1b[2J\x1b]0;b\x07\x9b1m\rc\u202e:smile: 素食"
SHOWN = r"[red]a\x1b[2J\x1b]0;b\x07\x9b1m\rc\u202e:smile: 素食"


def test_escape_sequences_and_markup_are_spelled_out_in_lines_and_tables():
    console, table = PlainConsole(file=io.StringIO(), width=200), Table("Text")
    table.add_row(TEXT)
    console.print(f"{TEXT}\nnext", style="red")
    console.print(table)
    assert console.file.getvalue().startswith(f"{SHOWN}\nnext\n")
    assert console.file.getvalue().count(SHOWN) == 2


def test_a_command_that_quotes_a_rejected_record_prints_no_escape_sequence(project, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "prepare", lambda: None)
    path = tmp_path / "\x1b[2J.jsonl"
    path.write_text(json.dumps({"type": "message", "conversation": "c", "role": TEXT, "text": TEXT}))
    printed = CliRunner().invoke(app, ["import", str(path)]).output
    assert r"\x1b[2J.jsonl:1" in printed
    assert "\x1b" not in printed
