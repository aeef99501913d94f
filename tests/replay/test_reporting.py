"""The commands that a CI job uses, against a real server."""

import httpx
import pytest

from tests.evals.toy import MOVED

TOY = "--target", "toy.py:Toy"


@pytest.mark.one_mode
def test_a_job_with_no_database_fetches_a_set_reports_its_run_and_judges_it_again(instance, folder):
    (folder / "core.yaml").write_text(MOVED)
    instance.run("set", "import", "core.yaml")
    token = instance.run("token", "create", "--member", "owner").stdout.strip()
    link = instance.serve()

    job = {"PATH": instance.env["PATH"], "BADCASE_TOKEN": token, "BADCASE_HOME": str(folder / "unused")}
    name = MOVED.split("name: ")[1].split()[0]
    instance.run("replay", name, *TOY, "--report-to", instance.url, "--out", "run.json", env=job, status=1)
    assert "failed" in instance.run("judge", "run.json", env=job, status=1).stdout
    assert not (folder / "unused").exists()
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        browser.get(link)
        assert f"{name}@1" in browser.get(f"{instance.url}/p/default/replays/runs/1/").text

    (folder / "core.yaml").write_text(MOVED.replace("question: ", "question: Reworded ", 1))
    instance.run("set", "import", "core.yaml")
    assert "Reworded" in instance.run("set", "diff", f"{name}@1", f"{name}@2").stdout
