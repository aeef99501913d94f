"""The replies to faults that a real process cannot be made to meet at an exact step."""

import errno
import io

import pytest
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.db import InterfaceError, OperationalError, connection
from django.test import Client

ROUTES = ["/api/v1/events", "/v1/traces", "/v1/logs"]


def failing_with(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize("error", [OperationalError, InterfaceError])
def test_a_token_that_cannot_be_looked_up_is_not_called_invalid(with_token, admin, error):
    client = with_token(admin)
    with connection.execute_wrapper(failing_with(error)):
        replies = [client.post(route, "{}", "application/json") for route in ROUTES]
        replies += [client.get("/api/v1/status"), client.get("/metrics")]
    assert {(reply.status_code, "Retry-After" in reply) for reply in replies} == {(503, True)}


@pytest.mark.parametrize("route", ROUTES)
def test_a_bug_is_not_passed_off_as_an_outage(with_token, route):
    client = with_token()
    client.raise_request_exception = False
    with connection.execute_wrapper(failing_with(KeyError)):
        assert client.post(route, "{}", "application/json").status_code == 500


def test_the_outage_page_needs_no_database(admin, signed_in):
    client = signed_in(admin)
    with connection.execute_wrapper(failing_with(OperationalError)):
        page = client.get("/p/default/cases/")
    assert (page.status_code, page["Retry-After"]) == (503, "5")
    assert "The database is down" in page.text
    assert "default-src 'self'" in page["Content-Security-Policy"]


def test_an_upload_with_no_room_gets_the_outage_page(admin, monkeypatch):
    """The CSRF check is the first to read it, before any view."""
    client = Client(enforce_csrf_checks=True, raise_request_exception=False)
    client.force_login(admin)
    client.get("/p/default/data/")
    no_room = failing_with(OSError(errno.ENOSPC, "No space left on device"))
    monkeypatch.setattr(MemoryFileUploadHandler, "receive_data_chunk", no_room)
    page = client.post("/p/default/data/", {"file": io.BytesIO(b"{}")})
    assert page.status_code == 503
    assert "The disk is full" in page.text
    assert "send it again" in page.text
