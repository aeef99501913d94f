"""The wheel and a git URL each install outside the checkout, and serve."""

import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.events import story
from tests.support.instance import Instance

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = {"evals": "", "triage": "", "templates": "triage/site/", "static": "triage/site/"}
SOURCES = [*FOLDERS, "pyproject.toml", "README.md", "LICENSE"]
PIP = [sys.executable, "-m", "pip"]
PIPS_NOTES = {"RECORD", "direct_url.json"}
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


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


def install(requirement, venv):
    """Gives the contents of each file that was installed."""
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    [packages] = venv.glob("lib/*/site-packages")
    # Borrows the dependencies. A folder added this way has its own .pth files ignored, so not the checkout.
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    options = [*OFFLINE, "--ignore-installed", "--no-compile"]
    run(*PIP, "--python", venv / "bin/python", "install", *options, requirement)
    files = (path for path in packages.rglob("*") if path.is_file() and path.name not in PIPS_NOTES)
    return {str(path.relative_to(packages)): path.read_bytes() for path in files}


def test_a_wheel_and_a_git_url_give_the_same_files_which_serve(repository, tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, repository)
    [wheel] = tmp_path.glob("*.whl")
    files = install(wheel, tmp_path / "venv")
    from_git = install(f"git+{repository.as_uri()}", tmp_path / "other")
    assert [name for name in files | from_git if files.get(name) != from_git.get(name)] == []
    for name, place in FOLDERS.items():
        for path in (repository / name).rglob("*.*"):
            assert files[place + str(path.relative_to(repository))] == path.read_bytes()
    shutil.rmtree(repository)
    assert "MIT License" in next(tmp_path.glob("venv/lib/*/*/badcase-*/licenses/LICENSE")).read_text()

    with (
        Instance(tmp_path, program=[tmp_path / "venv/bin/badcase"]) as instance,
        httpx.Client(base_url=instance.url, follow_redirects=True, trust_env=False, timeout=60) as client,
    ):
        instance.run("import", instance.write("week.jsonl", story()))
        assert client.get(instance.serve()).url.path == "/p/default/"
        page = client.get("/p/default/review/").text
        assert "A seared steak is quick." in page
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert len(assets) > 4
        assert {client.get(asset).status_code for asset in assets} == {200}
