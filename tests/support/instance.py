"""badcase as its users run it: real processes, on a data folder and a database of their own."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import psycopg

from tests.support.forks import Fork, run_fork
from tests.support.ports import free_port
from tests.support.services import Redis, until


class Instance(ExitStack):
    """In team mode if given a PostgreSQL server's URL. It starts with a copy of `template`'s data."""

    is_forked = False
    """Whether its processes are forks, as in tests, or start from scratch, as a benchmark's must."""

    def __init__(self, folder, *, postgres_url="", program=None, template=None):
        super().__init__()
        self.folder = Path(folder)
        self.program = program or [sys.executable, "-P", "-m", "triage.cli.main"]
        self.is_forked = self.is_forked and not program
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("BADCASE_")}
        self.env["BADCASE_HOME"] = str(self.folder / "home")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.is_team = bool(postgres_url)
        self.workers = []
        self.database = create_database(postgres_url, template=template) if self.is_team else ""
        if self.is_team:
            self.redis = self.enter_context(Redis())
            self.env["BADCASE_DATABASE_URL"] = f"{postgres_url.rsplit('/', 1)[0]}/{self.database}"
            self.env["BADCASE_REDIS_URL"] = self.redis.url
        elif template:
            shutil.copytree(template.folder / "home", self.folder / "home")

    def run(self, *arguments, status=0, **options):
        """With options for `subprocess.run`, the command starts from scratch."""
        arguments = list(map(str, arguments))
        if self.is_forked and not options:
            done = run_fork(arguments, env=self.env, cwd=self.folder, timeout=180)
        else:
            options = {"env": self.env, "cwd": self.folder, "timeout": 180} | options
            done = subprocess.run([*self.program, *arguments], capture_output=True, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    def connect(self):
        if self.is_team:
            return closing(psycopg.connect(self.env["BADCASE_DATABASE_URL"], autocommit=True))
        path = Path(self.env["BADCASE_HOME"]) / "badcase.sqlite3"
        return closing(sqlite3.connect(path, timeout=30, isolation_level=None))

    def sql(self, statement):
        """The rows of one statement, which is far quicker than starting a command."""
        with self.connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def write(self, name, events):
        path = self.folder / name
        path.write_text("".join(json.dumps(event) + "\n" for event in events))
        return path

    def start(self, *arguments, cwd=None):
        """A background process, whose output is in its `log`."""
        log = self.folder / f"{arguments[0]}-{uuid.uuid4().hex[:6]}.log"
        arguments = list(map(str, arguments))
        with log.open("w") as stream:
            options = {"env": self.env, "cwd": cwd or self.folder, "stdout": stream, "stderr": stream}
            if self.is_forked:
                process = Fork(arguments, **options)
            else:
                process = subprocess.Popen([*self.program, *arguments], **options)
        process.log = log
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def serve(self, *options):
        """Starts the server, with a worker and beat in team mode. Returns the first URL that it prints."""
        self.server = self.start("serve", "--no-browser", "--port", self.port, *options)

        def printed():
            assert self.server.poll() is None, self.server.log.read_text()
            return re.search(r"http://\S+(?=\s)", self.server.log.read_text())

        link = until(printed, seconds=120).group()
        if self.is_team and not self.workers:
            self.workers.append(self.start("worker"))
            self.beat = self.start("beat")
        return link

    def api(self, *token_options):
        headers = {"Authorization": f"Bearer {self.run('token', 'create', *token_options).stdout.strip()}"}
        return self.enter_context(
            httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        )


def create_database(postgres_url, *, template=None):
    name, original = f"instance_{uuid.uuid4().hex}", template.database if template else "template1"
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {original}")
    return name


def settled(api):
    """The project's status, once its workers owe nothing."""

    def status():
        found = api.get("/api/v1/status").json()
        return found if found["jobs"]["pending"] == 0 else None

    return until(status, seconds=120, pause=0.3)
