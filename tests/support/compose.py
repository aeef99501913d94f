"""Runs what compose.yaml and the Dockerfile describe as plain processes, for want of a Docker engine."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psycopg
import yaml
from psycopg import sql

from tests.support.ports import free_port
from tests.support.services import Postgres, Redis, until

ROOT = Path(__file__).resolve().parents[2]


def read_services(variables):
    """The file's services, with its variables filled in."""

    def fill(found):
        name, mark, fallback = found.groups()
        return variables[name] if mark == "?" else variables.get(name, fallback)

    text = re.sub(r"\$\{(\w+):([-?])([^}]*)\}", fill, json.dumps(yaml.safe_load(compose_text())))
    return json.loads(text)["services"]


def compose_text():
    return (ROOT / "compose.yaml").read_text()


def read_image():
    """The argument of each instruction in the Dockerfile's last stage."""
    stage = (ROOT / "Dockerfile").read_text().rsplit("\nFROM ", 1)[1]
    return dict(re.findall(r"^([A-Z]+) (.*)$", stage, re.M))


class Stack(ExitStack):
    """Only host names, ports and folders differ from the files. Everything listens on loopback."""

    def __init__(self, folder, variables):
        super().__init__()
        self.folder, self.services, self.image = folder, read_services(variables), read_image()
        self.postgres, self.redis_program = Postgres(), Redis().program
        self.port, self.redis_port = free_port(), free_port()
        self.containers = {}

    def up(self, name):
        """Starts the service after what it depends on, as Compose would, unless it has been started."""
        if name in self.containers:
            return
        service = self.services[name]
        for needed, rule in service.get("depends_on", {}).items():
            self.up(needed)
            if rule["condition"] == "service_healthy":
                self.wait_until_healthy(needed)
            else:
                assert rule["condition"] == "service_completed_successfully"
                [done] = self.containers[needed]
                assert done.wait(timeout=180) == 0, done.log.read_text()
        if name == "postgres":
            self.containers[name] = [self._start_postgres(service["environment"])]
        else:
            replicas = int(service.get("deploy", {}).get("replicas", 1))
            self.containers[name] = [self._start(name, f"{name}-{number}") for number in range(replicas)]

    def is_healthy(self, name, container):
        kind, *words = self.services[name]["healthcheck"]["test"]
        command = {"CMD": words, "CMD-SHELL": ["sh", "-c", *words]}[kind]
        return self._execute(name, container.folder, command).returncode == 0

    def wait_until_healthy(self, name):
        for container in self.containers[name]:

            def is_ready(container=container):
                assert container.poll() is None, container.log.read_text()
                return self.is_healthy(name, container)

            until(is_ready, seconds=180, pause=0.5)

    def exec(self, name, *command):
        """As `docker compose exec`."""
        done = self._execute(name, self.containers[name][0].folder, command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _start(self, name, label):
        service, folder = self.services[name], self.folder / label
        folder.mkdir()
        if "build" in service:
            command = [*json.loads(self.image["ENTRYPOINT"]), *service["command"]]
        else:
            command = [self.redis_program, *service["command"][1:], "--bind", "127.0.0.1"]
        command = [self._local(word, folder) for word in command]
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, **self._options(name, folder))
        process.folder, process.log = folder, folder / "log"
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def _start_postgres(self, environment):
        """What the official image does on its first start: one database, behind one password."""
        server = self.enter_context(self.postgres)
        user, database = (sql.Identifier(environment[name]) for name in ("POSTGRES_USER", "POSTGRES_DB"))
        with psycopg.connect(server.url, autocommit=True) as link:
            link.execute(sql.SQL("ALTER USER {} PASSWORD {}").format(user, environment["POSTGRES_PASSWORD"]))
            link.execute(sql.SQL("CREATE DATABASE {}").format(database))
            (server.folder / "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256\n")
            link.execute("SELECT pg_reload_conf()")
        server.process.folder = self.folder
        return server.process

    def _execute(self, name, folder, command):
        command = [self._local(word, folder) for word in command]
        options = self._options(name, folder)
        return subprocess.run(command, capture_output=True, text=True, timeout=180, **options)

    def _options(self, name, folder):
        """Nothing is inherited from the caller's environment but where programs are."""
        service = self.services[name]
        path = os.pathsep.join([str(self.postgres.programs), os.environ["PATH"]])
        if "build" not in service:
            return {"env": {"PATH": path}, "cwd": folder}
        variables = dict(pair.split("=", 1) for pair in shlex.split(self.image["ENV"]))
        env = {key: self._local(value, folder) for key, value in (variables | service["environment"]).items()}
        env["PATH"] = env["PATH"].replace("$PATH", path)
        cwd = Path(self._local(self.image["WORKDIR"], folder))
        cwd.mkdir(exist_ok=True)
        return {"env": env, "cwd": cwd}

    def _local(self, text, folder):
        postgres_port = getattr(self.postgres, "port", None)
        swaps = {
            "0.0.0.0": "127.0.0.1",
            "@postgres:": "@127.0.0.1:",
            "//redis:": "//127.0.0.1:",
            "8000": self.port,
            "5432": postgres_port,
            "6379": self.redis_port,
            "/opt/badcase/bin": Path(sys.executable).parent,
            "/data": self.folder / "data",
            "/tmp": folder,
        }
        return re.sub("|".join(map(re.escape, swaps)), lambda found: str(swaps[found[0]]), text)
