"""What the commands that take a set to a target share."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from triage.site.cli.common import err
from triage.site.cli.targets import ADDRESS

SetSource = Annotated[str, typer.Argument(metavar="SET", help="A file, or a stored NAME or NAME@N.")]
TargetAddress = Annotated[str, typer.Option("--target", help=f"{ADDRESS}, or a registered name.")]
TargetOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="For the target, such as k=3. Repeatable."),
]


def is_file(source: str, *other_suffixes: str) -> bool:
    """Or else it names a stored set."""
    path = Path(source)
    return path.is_file() or path.name != source or path.suffix in (".yaml", ".yml", ".json", *other_suffixes)


def unwind_on_sigterm() -> None:
    """So that a cancelled CI job still drops its scratch scopes."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def progress_bar() -> Progress:
    return Progress(console=err, transient=True, disable=not err.is_terminal)
