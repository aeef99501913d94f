"""Throwaway PostgreSQL and Redis servers on free loopback ports."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import redis

from tests.support.ports import free_port


class Missing(Exception):
    """A program that some tests need is not installed."""


def until(condition, *, seconds=60, ignore=(), pause=0.05):
    """Waits for a true value, and returns it. Give a longer `pause` if asking slows what is waited for."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except ignore:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(pause)


class Service:
    stop_signal = signal.SIGTERM
    parent = None

    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="badcase-service-", dir=self.parent))
        self.set_up()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def set_up(self):
        pass

    def stop(self):
        self.process.send_signal(self.stop_signal)
        try:
            self.process.wait(60)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class Redis(Service):
    options = ()

    def __init__(self):
        self.program = shutil.which("redis-server") or shutil.which("valkey-server")
        if not self.program:
            raise Missing("Install Redis: `apt-get install redis-server` or `brew install redis`.")

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *self.options]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        with redis.Redis.from_url(self.url, socket_timeout=5) as client:
            until(client.ping, ignore=redis.RedisError)


class SecureRedis(Redis):
    """Also speaks TLS, on a second port, with a self-signed certificate for 127.0.0.1 or another name."""

    def __init__(self, name="IP:127.0.0.1"):
        super().__init__()
        self.name = name

    @property
    def secure_url(self):
        return f"rediss://127.0.0.1:{self.secure_port}/0"

    def set_up(self):
        self.secure_port, self.certificate, key = (
            free_port(),
            self.folder / "cert.pem",
            self.folder / "key.pem",
        )
        request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=test"]
        files = ["-addext", f"subjectAltName={self.name}", "-keyout", key, "-out", self.certificate]
        subprocess.run([*request, *files], check=True, capture_output=True)
        self.options = ["--tls-port", str(self.secure_port), "--tls-auth-clients", "no"]
        self.options += ["--tls-cert-file", self.certificate, "--tls-key-file", key]


class Postgres(Service):
    stop_signal = signal.SIGINT  # Does not wait for clients to leave.

    def __init__(self, *, durable=False, parent=None):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = debian[-1] if debian else shutil.which("initdb")
        if not initdb:
            raise Missing("Install PostgreSQL: `apt-get install postgresql` or `brew install postgresql`.")
        self.programs = Path(initdb).resolve().parent
        self.durable, self.parent = durable, parent
        self.account = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    @property
    def url(self):
        return f"postgresql://badcase@127.0.0.1:{self.port}/postgres"

    def set_up(self):
        if self.account:
            shutil.chown(self.folder, self.account)
        options = ["--auth=trust", "--username=badcase", "--encoding=UTF8", "--no-locale", "--no-sync"]
        assert self._spawn("initdb", *options).wait() == 0, "initdb failed"

    def start(self):
        fsync = f"--fsync={'on' if self.durable else 'off'}"
        self.process = self._spawn("postgres", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", fsync)
        until(lambda: psycopg.connect(self.url), ignore=psycopg.OperationalError).close()

    def revive(self):
        """Waits until it is up, and starts it if it has ended, as a service manager would."""

        def is_up():
            if self.process.poll() is not None:
                self.start()
            return psycopg.connect(self.url)

        until(is_up, ignore=psycopg.OperationalError).close()

    def _spawn(self, program, *options):
        command = [self.programs / program, "-D", self.folder, *options]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(command, user=self.account, cwd=self.folder, **quiet)


class PgBouncer(Service):
    """In transaction mode. It takes its connections in turn, so that a client rarely gets one twice."""

    def __init__(self, postgres_url):
        self.program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        if not self.program:
            raise Missing("Install PgBouncer: `apt-get install pgbouncer` or `brew install pgbouncer`.")
        self.behind = urlsplit(postgres_url)
        self.account = "nobody" if os.geteuid() == 0 else None  # It too refuses to run as root.

    def url_of(self, database):
        return f"postgresql://badcase@127.0.0.1:{self.port}/{database}"

    def set_up(self):
        if self.account:
            shutil.chown(self.folder, self.account)
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={self.behind.hostname} port={self.behind.port} user=badcase\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        )

    def start(self):
        options = {"user": self.account, "cwd": self.folder, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([self.program, "pgbouncer.ini"], **options)
        until(lambda: psycopg.connect(self.url_of("postgres")), ignore=psycopg.OperationalError).close()
