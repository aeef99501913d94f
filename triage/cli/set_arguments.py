"""What the commands that take a set to a target share."""

from pathlib import Path
from typing import Annotated

import typer

from triage.cli.targets import TARGET_HELP

SetSource = Annotated[str, typer.Argument(metavar="SET", help="A file, or a stored NAME or NAME@N.")]
TargetAddress = Annotated[str, typer.Option("--target", help=TARGET_HELP)]
TargetOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="For the target, such as k=3. Repeatable."),
]


def is_file(source: str, *other_suffixes: str) -> bool:
    """Or else it names a stored set."""
    path = Path(source)
    return path.is_file() or path.name != source or path.suffix in (".yaml", ".yml", ".json", *other_suffixes)
