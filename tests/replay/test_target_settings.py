import pytest

from tests.support.embeddings import json_server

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
