import errno
import subprocess
import sys

import pytest
from django.db import InterfaceError, OperationalError
from typer.testing import CliRunner

from triage.site import cli, database


def test_help_lists_every_command_and_a_misspelt_one_gets_a_suggestion():
    listed = CliRunner().invoke(cli.app, ["--help"]).stdout.split()
    assert [name for name in cli.COMMANDS if name not in listed] == []
    misspelt = CliRunner().invoke(cli.app, ["statsu"])
    assert (misspelt.exit_code, "'status'" in misspelt.stderr) == (2, True)


def test_a_command_imports_no_other():
    command = [sys.executable, "-v", "-P", "-m", "triage.site.main", "token", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {place.partition(":")[0] for place in cli.COMMANDS.values()}
    assert {module for module in modules if f"import 'triage.site.cli.{module}'" in imported} == {"people"}


@pytest.fixture
def fail_with(monkeypatch):
    def run(error):
        def prepare():
            raise error

        monkeypatch.setattr(database, "prepare", prepare)
        monkeypatch.setattr(sys, "argv", ["badcase", "status"])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it.
        cli.run()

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
