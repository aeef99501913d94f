import pytest
from django.test import RequestFactory

from triage.jobs import priority


@pytest.fixture
def pauses(settings, tmp_path, monkeypatch):
    settings.HOME, settings.EMBEDDED, slept = tmp_path, True, []
    monkeypatch.setattr(priority, "MOST_WAIT_SECONDS", 0.05)
    monkeypatch.setattr(priority.time, "sleep", slept.append)
    return slept


@pytest.mark.parametrize(("path", "is_page"), [("/p/default/review/", True), ("/v1/traces", False)])
def test_bulk_work_waits_a_while_for_a_page_but_not_for_a_sender(pauses, path, is_page):
    priority.PagesFirstMiddleware(lambda request: priority.give_way())(RequestFactory().get(path))
    assert bool(pauses) == is_page
    pauses.clear()
    priority.give_way()
    assert pauses == []


def test_a_folder_that_cannot_be_locked_stops_nothing(pauses, settings):
    settings.HOME /= "missing"
    middleware = priority.PagesFirstMiddleware(lambda request: priority.give_way() or "served")
    assert middleware(RequestFactory().get("/p/default/")) == "served"
    assert pauses == []
