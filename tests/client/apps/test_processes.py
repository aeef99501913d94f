"""The client as an app installs it, in processes that fork, exit and outlive the server."""

import os
import re
import site
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.embeddings import json_server
from tests.support.instance import settled
from tests.support.manual import ROOT, blocks, page
from tests.support.ports import free_port
from tests.support.services import until

pytestmark = pytest.mark.one_mode


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Of a new environment with the client. It borrows the installed libraries, but not the checkout."""
    venv = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    offline = ["--quiet", "--no-build-isolation", "--no-index", "--no-compile"]
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    subprocess.run([*pip, "install", *offline, "--ignore-installed", ROOT / "client"], check=True)
    return venv / "bin/python"


@pytest.fixture
def start(python, tmp_path):
    """start(script) runs an app that has none of the developer's variables."""
    started = []

    def run(script, **variables):
        (tmp_path / "app.py").write_text(textwrap.dedent(script))
        kept = ("PATH", "LD_LIBRARY_PATH", "BADCASE_URL", "BADCASE_TOKEN")
        env = {name: os.environ[name] for name in kept if name in os.environ} | {"HOME": str(tmp_path)}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        started.append(
            subprocess.Popen([python, "app.py"], cwd=tmp_path, env=env | variables, text=True, **pipes)
        )
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def finish(process, typed=""):
    output, errors = process.communicate(typed, timeout=180)
    assert process.returncode == 0, errors
    return output, errors


def test_it_adds_one_typed_package_that_imports_only_the_standard_library(python, start, tmp_path):
    [packages] = Path(python).parents[1].glob("lib/*/site-packages")
    assert {path.name.split("-")[0] for path in packages.iterdir()} == {
        "badcase",
        "badcase_client",
        "borrowed.pth",
    }
    assert (packages / "badcase/py.typed").exists()
    assert "Requires-Dist" not in next(packages.glob("*/METADATA")).read_text()
    (tmp_path / "evals").mkdir()
    (tmp_path / "evals/theirs.py").touch()
    script = """
        import sys
        before = set(sys.modules)
        import badcase
        print({name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
        import evals.theirs
    """
    assert finish(start(script)) == ("{'badcase'}\n", "")


def test_children_send_their_own_events_though_the_lock_was_held_at_the_fork(server, start):
    script = """
        import multiprocessing, os, sys, threading
        import badcase
        from badcase.outbox import outbox

        def say(text):
            badcase.turn(user="ines", conversation="c", question=text)

        def hold():
            with outbox._changed:
                held.set()
                forked.wait()

        say("Before")
        held, forked = threading.Event(), threading.Event()
        threading.Thread(target=hold).start()
        held.wait()
        if not os.fork():
            say("Child")
            sys.exit()
        forked.set()
        os.wait()
        worker = multiprocessing.get_context("fork").Process(target=say, args=["Worker"])
        worker.start()
        worker.join()
        say("After")
    """
    finish(start(script))
    assert sorted(event["text"] for event in server.events) == ["After", "Before", "Child", "Worker"]


def test_an_app_ends_though_the_server_is_down_and_says_what_was_lost(start):
    script = """
        import badcase
        badcase.outbox.EXIT_WAIT = 0.5
        badcase.turn(user="ines", question="Hi").answer("Hello")
    """
    _, errors = finish(start(script, BADCASE_URL=f"http://127.0.0.1:{free_port()}"))
    assert errors.count("2 events were dropped at exit") == 1


def test_nothing_is_lost_when_the_server_is_killed_in_mid_traffic(instance, start):
    script = """
        import select, sys
        import badcase

        turns = 0
        while turns < 3000 and not select.select([sys.stdin], [], [], 0.02)[0]:
            with badcase.turn(user="ines", conversation=turns, question="Hi") as turn:
                turn.answer("Hello")
            turns += 1
        assert badcase.flush(120)
        print(turns)
    """

    def stored():
        return instance.sql("SELECT COUNT(*) FROM intake_message")[0][0]

    instance.serve()
    token = instance.run("token", "create").stdout.strip()
    app = start(script, BADCASE_URL=instance.url, BADCASE_TOKEN=token)
    until(stored)
    instance.server.kill()
    instance.server.wait()
    assert "cannot be reached" in app.stderr.readline()
    instance.serve()
    assert 2 * int(finish(app, "stop\n")[0]) == stored()


def test_getting_started_goes_from_a_mem0_app_to_a_sure_cause(instance, start):
    text = page("getting-started").partition("Connect a running app\n")[2]
    [change] = blocks(text, "diff")
    before, after = (
        "".join(line[1:] for line in change.splitlines(True) if line[0] != sign) for sign in "+-"
    )
    assert "badcase" not in before

    def openai(request, body):
        """It finds nothing worth keeping."""
        if request.path.endswith("/embeddings"):
            return 200, {"data": [{"index": 0, "embedding": [1.0] * 1536}]}
        content = '{"memory": []}' if "response_format" in body else "Try the peanut bars."
        return 200, {"choices": [{"message": {"role": "assistant", "content": content}}]}

    instance.serve()
    variables = {"BADCASE_URL": instance.url, "BADCASE_TOKEN": instance.run("token", "create").stdout.strip()}
    # By default mem0 keeps its vectors in /tmp/qdrant, which other programs share.
    own_store = 'Memory.from_config({"vector_store": {"config": {"path": "vectors"}}})'
    with json_server(openai) as url:
        variables |= {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none", "MEM0_TELEMETRY": "False"}
        finish(start(after.replace("Memory()", own_store), **variables))
    api = instance.api("--member", "owner")
    assert settled(api)["cases"] == 1
    suggestion = api.get("/api/v1/cases/1").json()["suggestion"]
    assert (suggestion["cause"], suggestion["sure"]) == (re.search(r"`(not_\w+)\?`", text)[1], True)
