import pytest

from tests.support.events import send, story
from triage.replay.targets import Reach, register_target

ECHO = """
class Echo:
    def search(self, scope, query):
        return [f"{query} in {scope}"]
"""


@pytest.mark.parametrize(
    ("user", "asked", "shown"),
    [
        ("ines", {"query": "diet"}, "diet in ines"),
        ("ines", {"list": ""}, "cannot list a store"),
        ("*", {"query": "diet"}, "may read as every user"),
    ],
)
def test_a_reviewer_looks_at_only_the_users_live_store(
    project, reviewer, signed_in, tmp_path, user, asked, shown
):
    (tmp_path / "echo.py").write_text(ECHO)
    register_target(project=project, name="echo", reach=Reach("echo.py:Echo", str(tmp_path)))
    send(project, story(user))
    page = f"/p/default/cases/{project.cases.get().pk}/now/"
    assert shown in signed_in(reviewer).post(page, {"target": "echo", **asked}).text
