import pytest

from tests.support.events import at, send, story


@pytest.fixture
def page(project, viewer, signed_in):
    write = {"type": "write", "tenant": "acme", "user": "ines"}
    send(
        project,
        [
            *story(returned=True, tenant="acme"),
            write
            | {
                "op": "add",
                "memory": "sum/1",
                "text": "Summary of diet",
                "derived_from": ["m1"],
                "time": at(2),
            },
            write | {"op": "delete", "memory": "m1", "requested": True, "time": at(20)},
            write | {"op": "reject", "text": "Has gout", "reason": "health data", "time": at(3)},
            {
                "type": "write",
                "tenant": "acme",
                "op": "add",
                "memory": "p",
                "text": "Open on Sundays",
                "time": at(1),
            },
        ],
    )
    url = f"/p/default/data/users/{project.users.get(name='ines').pk}/"
    return lambda path="", **query: signed_in(viewer).get(url + path, query)


def states(response):
    return {held.id: held.state for held in response.context["page"]}


def test_a_store_is_shown_as_it_was_with_its_tenants_memories(page):
    assert states(page(at=at(0))) == {"m0": "live"}
    assert states(page(at=at(5))) == {"m0": "live", "m1": "live", "sum/1": "live", "p": "live"}
    assert states(page(state="deleted")) == {"m1": "deleted"}
    assert states(page(q="SUNDAY")) == {"p": "live"}


def test_a_store_that_is_not_known_whole_says_what_would_make_it_so(page):
    text = page().text
    assert "Not known whole" in text
    assert "health data" in text


def test_a_memory_shows_its_history_source_derivatives_and_recalls(page):
    text = page("memory/", id="m1").text
    for expected in [
        "at the user’s request",
        "so no meat for dinner",
        "Summary of diet",
        "What should I cook",
    ]:
        assert expected in text
    assert "Is vegetarian" in page("memory/", id="sum/1").text


def test_an_unknown_memory_is_not_found_and_an_absurd_moment_is_explained(page):
    assert page("memory/", id="nothing").status_code == 404
    assert "Enter a" in page(at="0001-01-01T00:00").text
