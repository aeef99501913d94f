"""The wheel and a git URL each install outside the checkout, and serve the demo."""

import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.instance import Instance

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ["evals", "triage", "templates", "static", "pyproject.toml", "README.md", "LICENSE"]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def repository(tmp_path):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path / "repository"
    folder.mkdir()
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *arguments)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_the_demo(repository, tmp_path, postgres_url, source):
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation", "--no-index"]
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, repository)
        [requirement] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    # Borrows the dependencies. A folder added this way has its own .pth files ignored, so not the checkout.
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    run(
        *pip, "--python", tmp_path / "venv/bin/python", "install", *offline, "--ignore-installed", requirement
    )
    shutil.rmtree(repository)
    assert "MIT License" in next(packages.glob("badcase-*/licenses/LICENSE")).read_text()

    with (
        Instance(tmp_path, postgres_url=postgres_url, program=[tmp_path / "venv/bin/badcase"]) as instance,
        httpx.Client(base_url=instance.url, follow_redirects=True, trust_env=False, timeout=60) as client,
    ):
        page = client.get(instance.serve("--demo"))
        assert page.url.path == "/p/_demo/"
        assert "Fix this next" in page.text
        assets = re.findall(r'"(/static/[^"]+)"', client.get("/p/_demo/review/").text)
        assert len(assets) > 4
        assert {client.get(asset).status_code for asset in assets} == {200}
        assert instance.json("status")["messages"] == 0  # The demo is never mixed with a real project.
