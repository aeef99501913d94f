"""A server that must not start says why, and what to do."""

import socket

import httpx
import pytest

from tests.support.ports import free_port


def refusal(instance, *arguments):
    done = instance.run(*arguments, status=2)
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.one_mode
def test_a_busy_port_is_explained(instance):
    with socket.create_server(("127.0.0.1", instance.port)):
        said = refusal(instance, "serve", "--no-browser", "--port", instance.port)
    assert f"Port {instance.port} is in use" in said
    assert "--port" in said


def test_data_from_a_newer_release_is_explained_and_left_alone(instance):
    instance.sql("INSERT INTO django_migrations (app, name, applied) VALUES ('jobs', '9999_x', '2030-01-01')")
    for command in (["serve", "--no-browser", "--port", instance.port], ["token", "create"]):
        assert "a newer release of badcase. Upgrade" in refusal(instance, *command)
    assert instance.sql("SELECT * FROM projects_project") == []


@pytest.mark.one_mode  # A team may run several on one database.
def test_a_second_server_on_one_data_folder_is_explained_and_the_first_goes_on(site, sender):
    said = refusal(site, "serve", "--no-browser", "--port", free_port())
    assert f"Another server is using {site.env['BADCASE_HOME']}" in said
    assert "set BADCASE_HOME" in said
    assert sender.api.get("/api/v1/status").status_code == 200


@pytest.mark.one_mode
def test_only_the_newest_starts_sign_in_link_works(instance):
    earlier = instance.serve()
    instance.server.terminate()
    instance.server.wait()
    newest = instance.serve()
    assert [httpx.get(link, trust_env=False).status_code for link in (earlier, newest)] == [410, 302]
