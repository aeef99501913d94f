"""The command line. Each module parses, calls the function that does the work, and prints."""

import typer
from django.db import OperationalError

from triage.projects.errors import Refused
from triage.site.cli import data, people, pull, replay, reports, serve, sets, sweep, targets
from triage.site.cli.common import Exit, err

app = typer.Typer(
    help="Find out why your assistant forgot, what to fix next, and whether the fix worked.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

app.command()(serve.serve)
app.command()(serve.worker)
app.command()(serve.beat)
app.command("import")(data.import_)
app.command()(pull.pull)
app.command()(data.status)
app.command()(reports.cases)
app.command()(reports.piles)
app.command()(reports.health)
app.command()(reports.digest)
app.command()(replay.replay)
app.command()(replay.compare)
app.command()(replay.judge)
app.command()(sweep.sweep)
app.add_typer(sets.set_, name="set")
app.add_typer(targets.target, name="target")
app.add_typer(people.member, name="member")
app.add_typer(people.token, name="token")
app.add_typer(people.project, name="project")
app.command(
    add_help_option=False, context_settings={"allow_extra_args": True, "ignore_unknown_options": True}
)(serve.manage)


def run() -> None:
    try:
        app(prog_name="badcase")
    except Refused as refusal:
        err.print(str(refusal), style="red")
        raise SystemExit(Exit.BAD_USAGE) from None
    except OperationalError as error:
        err.print(f"The database cannot be used: {error}", style="red")
        raise SystemExit(Exit.BAD_USAGE) from None
