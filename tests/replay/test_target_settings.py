import pytest

from evals.targets.protocol import new_scope
from tests.support.embeddings import json_server
from tests.support.events import work
from tests.support.tabs import Tab
from triage.replay.scopes import StoredScopeLog
from triage.replay.targets import Reach, register_target, remove_target

PAGE = "/p/default/settings/targets/"


@pytest.fixture
def url():
    with json_server(lambda *_: (200, {"name": "theirs", "capabilities": ["search"]})) as address:
        yield address


@pytest.fixture
def owner(admin, signed_in):
    admin.is_owner = True
    admin.save()
    return signed_in(admin)


def test_the_owner_adds_and_removes_a_url_and_its_token_is_never_shown(project, owner, url, monkeypatch):
    monkeypatch.setenv("MEMORY_TOKEN", "open-sesame")
    page = owner.post(PAGE, {"name": "prod", "url": url, "token_variable": "MEMORY_TOKEN"}, follow=True)
    assert ("Token from MEMORY_TOKEN" in page.text, "open-sesame" in page.text) == (True, False)
    assert project.targets.get().address == url
    owner.post(PAGE, {"remove": "prod"})
    assert not project.targets.exists()


def test_an_admin_who_is_not_the_owner_changes_nothing(project, admin, signed_in, url):
    client = signed_in(admin)
    assert "Add target" not in client.get(PAGE).text
    assert client.post(PAGE, {"name": "prod", "url": url}).status_code == 403
    assert not project.targets.exists()


@pytest.mark.parametrize("address", ["toy.py:Toy", "tests.evals.toy:Toy", "mem0.toml"])
def test_code_cannot_be_named_in_a_browser(project, owner, address):
    assert "added on the server" in owner.post(PAGE, {"name": "x", "url": address}).text
    assert not project.targets.exists()


@pytest.mark.parametrize("address", ["http://[::1", "http://[localhost]:9"])
def test_a_malformed_url_is_refused_on_the_form(project, owner, address):
    assert "URL is not valid" in owner.post(PAGE, {"name": "x", "url": address}).text


def test_a_scheme_in_capitals_is_not_taken_for_a_secret(project, owner, url):
    owner.post(PAGE, {"name": "x", "url": url.replace("http", "HTTP")})
    assert project.targets.exists()


def test_a_url_that_holds_a_secret_is_refused(project, owner, url):
    assert "cannot hold a password" in owner.post(PAGE, {"name": "x", "url": f"{url}?key=1"}).text
    assert not project.targets.exists()


def test_a_name_that_is_taken_is_replaced_only_when_the_owner_says_so(project, owner, url, target):
    asked = Tab(owner, PAGE, "url").submit(name="toy", url=url)
    assert ("already a target named toy" in asked.text, asked["url"]) == (True, url)
    assert project.targets.get().address == "toy.py:Toy"
    stale = Tab(owner, PAGE, "remove")
    asked.submit("replace")
    assert "already a target named toy" in asked.submit("replace", url=f"{url}/other").text
    assert "nothing was changed" in stale.submit("remove").text
    assert project.targets.get().address == url


@pytest.mark.parametrize("is_removed", [True, False])
def test_scratch_scopes_are_dropped_from_a_target_that_lost_its_name(project, target, is_removed):
    dropped, scope = [], new_scope()

    def answer(request, body):
        dropped.extend([body["scope"]] if request.path.endswith("/drop") else [])
        return 200, {"capabilities": ["search", "drop"]}

    with json_server(answer) as address:
        old = register_target(project=project, name="old", reach=Reach(address))
        StoredScopeLog(target=old).record([scope])
        if is_removed:
            remove_target(target=old)
        else:
            register_target(project=project, name="old", reach=Reach.of(target))
        work(project)
    assert (dropped, project.jobs.count()) == ([scope], 0)
