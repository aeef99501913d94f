import errno
import re
import subprocess
import sys
from importlib.metadata import version

import pytest
import typer
from django.db import InterfaceError, OperationalError
from typer.testing import CliRunner

from triage.cli import commands
from triage.site import database


def test_help_lists_every_command_and_a_misspelt_one_gets_a_suggestion():
    listed = CliRunner().invoke(commands.app, ["--help"]).stdout.split()
    assert [name for name in commands.COMMANDS if name not in listed] == []
    misspelt = CliRunner().invoke(commands.app, ["statsu"])
    assert (misspelt.exit_code, "'status'" in misspelt.stderr) == (2, True)


def test_a_command_imports_no_other():
    command = [sys.executable, "-v", "-P", "-m", "triage.cli.main", "token", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {place.partition(":")[0] for place in commands.COMMANDS.values()}
    assert {module for module in modules if f"import 'triage.cli.{module}'" in imported} == {"administration"}


@pytest.fixture
def fail_with(monkeypatch):
    def run(error):
        def prepare():
            raise error

        monkeypatch.setattr(database, "prepare", prepare)
        monkeypatch.setattr(sys, "argv", ["badcase", "status"])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it.
        commands.run()

    return run


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "The disk is full."),
        (OperationalError("connection refused\n\tIs the server running?"), "The database is down"),
        (InterfaceError("connection already closed"), "The database is down"),
    ],
)
def test_an_outage_ends_a_command_with_one_line(fail_with, capsys, error, words):
    with pytest.raises(SystemExit, match="2"):
        fail_with(error)
    [line] = capsys.readouterr().err.splitlines()
    assert words in line


def test_any_other_error_keeps_its_traceback(fail_with):
    with pytest.raises(OSError, match="Bad file"):
        fail_with(OSError(errno.EBADF, "Bad file descriptor"))


def every_command():
    root = typer.main.get_command(commands.app)
    for name in commands.COMMANDS:
        if name != "manage":
            yield from (f"{name} {word}" for word in getattr(root.get_command(None, name), "commands", [""]))


@pytest.mark.parametrize("command", list(every_command()))
def test_help_explains_each_argument_and_shows_no_python_type(command):
    shown = CliRunner().invoke(commands.app, [*command.split(), "--help"]).stdout
    assert "--help" in shown
    assert not re.search(r"[<{]\w|^  [A-Z-]\S*( [A-Z]+)?$", shown, re.MULTILINE)


def test_the_usage_line_holds_what_is_required():
    refused = CliRunner().invoke(commands.app, ["replay", "core.yaml"])
    assert refused.exit_code == 2
    assert "Usage: badcase replay SET --target TARGET [OPTIONS]" in refused.stderr


def test_version_names_the_release():
    assert CliRunner().invoke(commands.app, ["--version"]).stdout == f"badcase {version('badcase')}\n"


def test_a_new_project_is_announced_once_so_that_a_typo_shows(project, monkeypatch):
    monkeypatch.setattr(database, "prepare", lambda: None)
    first, second = (CliRunner().invoke(commands.app, ["cases", "--project", "defualt"]) for _ in range(2))
    assert ("Created the project" in first.stderr, "Created the project" in second.stderr) == (True, False)
    assert "badcase import FILE" in second.stderr
