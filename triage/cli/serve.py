"""The long-running processes: the web app, and team mode's worker and beat."""

import errno
import signal
import socket
import sys
import threading
import webbrowser
from importlib import import_module
from typing import Annotated

import typer
from django.conf import settings
from django.core.management import execute_from_command_line
from filelock import Timeout

from evals.errors import Refused
from triage.cli.terminal import err, out
from triage.projects import address
from triage.projects.credentials import create_link, end_links
from triage.projects.members import instance_owner
from triage.projects.models import Link
from triage.projects.projects import project_named, projects_of
from triage.site import database, embedded, home, other_clients, workers
from triage.site.server import server_on


def serve(
    demo: Annotated[bool, typer.Option("--demo", help="Add the demo project, and open it.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the sign-in link.")] = False,
) -> None:
    """Run the web app, and in embedded mode its worker too."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    lock = home.lock("serve")
    try:
        if settings.EMBEDDED:
            lock.acquire(blocking=False)
    except Timeout:
        raise Refused(
            f"Another server is using {home.HOME}, at {address.base_url()}. "
            "Use that one, stop it, or set BADCASE_HOME to another folder."
        ) from None
    listener = _listen(host, port)
    url = address.announce(host, listener.getsockname()[1])
    database.prepare()
    owner = instance_owner()
    project = projects_of(owner).first() or project_named("default")
    if demo:
        err.print("Preparing the demo: twelve weeks of conversations…")
        project = import_module("triage.operations.demo.seed").seed_demo()  # Slow to import, so only here.
    if settings.EMBEDDED:
        embedded.supervise()
    else:
        other_clients.stay_visible()
    server = server_on(listener, is_secure=url.startswith("https:"))

    def link() -> str:
        return url + create_link(member=owner, purpose=Link.Purpose.SIGN_IN, project=project)

    # An earlier start's link may be in a log or a terminal that others can read.
    end_links(member=owner, purpose=Link.Purpose.SIGN_IN)
    if settings.EMBEDDED or demo or not owner.can_sign_in:
        out.print(f"Sign in with this link, which works once:\n\n  {link()}\n")
        if not no_browser:  # With a link of its own, so that the printed one still works.
            threading.Thread(target=webbrowser.open, args=[link()], daemon=True).start()
    if settings.EMBEDDED:
        out.print(f"The data is in {home.HOME}")
    out.print(f"badcase is serving at {url} (Ctrl+C stops it)")
    server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refused(
                f"Port {port} is in use. Stop what holds it, or pass another with --port."
            ) from None
        raise Refused(f"Cannot listen on {host}:{port}: {error.strerror}. Check --host and --port.") from None


def worker(
    concurrency: Annotated[int, typer.Option(min=1, metavar="N", help="Jobs at once.")] = workers.THREADS,
) -> None:
    """Run a worker (team mode). Start as many as you need."""
    _prepare_team_mode()
    other_clients.stay_visible()
    workers.run_worker(concurrency=concurrency)


def beat() -> None:
    """Run the scheduler (team mode). Start exactly one."""
    _prepare_team_mode()
    workers.run_beat()


def _prepare_team_mode() -> None:
    if settings.EMBEDDED:
        raise Refused(
            "In embedded mode `badcase serve` runs its own worker. "
            "For team mode, set BADCASE_DATABASE_URL and BADCASE_REDIS_URL."
        )
    database.prepare()


def manage(context: typer.Context) -> None:
    """Run one of Django's own commands."""
    if context.args[:1] in (["shell"], ["dbshell"], ["changepassword"], ["dumpdata"]):
        database.prepare()
    home.create()
    execute_from_command_line(["badcase manage", *context.args])
