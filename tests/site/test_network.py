"""How the server is reached: its names, TLS, and the proxy before it."""

import re
import runpy

import httpx
import pytest
from django.core.checks import run_checks
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from tests.support.services import until
from triage.projects import address
from triage.site import network
from triage.site import settings as module

TLS = "https://badcase.example.com"
VARIABLES = ["URL", "OTHER_HOSTS", "TRUSTED_PROXY", "PROXY_COUNT", "SECRET_KEY"]


@pytest.fixture
def started_with(settings, monkeypatch):
    """Puts in force the security settings that these variables lead to."""

    def start(**variables):
        for name in VARIABLES:
            monkeypatch.setenv(f"BADCASE_{name}", variables.get(name, ""))
        for name, value in runpy.run_path(module.__file__).items():
            if name.startswith(("SEC", "SESSION_", "CSRF_", "ALLOWED_", "SILENCED_", "PUBLIC_", "PROXY_")):
                setattr(settings, name, value)

    settings.SILENCED_SYSTEM_CHECKS = []
    return start


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (" HTTPS://Badcase.Example.com:443/ ", TLS),
        ("https://badcase.example.com.", TLS),
        ("http://[::1]:8000", "http://[::1]:8000"),
        ("https://bücher.example:8443", "https://xn--bcher-kva.example:8443"),
    ],
)
def test_the_url_is_written_as_a_browser_would(given, meant):
    assert network.public_url(given) == meant


@pytest.mark.parametrize(
    "url",
    [
        *["example.com", "example.com:8000", "ftp://example.com", "https://", "https://*", "http://[::1"],
        *["https://a b", "https://a..b", f"{TLS}/badcase", f"{TLS}?a", f"{TLS}:port", "https://me:hush@a.b"],
    ],
)
def test_a_malformed_url_is_refused_and_not_quoted(url):
    with pytest.raises(ImproperlyConfigured, match=r"BADCASE_URL .* For example") as refusal:
        network.public_url(url)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    "variables",
    [
        {"OTHER_HOSTS": "*"},
        {"OTHER_HOSTS": "web:8000"},
        {"TRUSTED_PROXY": "10.0.0.0/8"},
        {"TRUSTED_PROXY": "*", "PROXY_COUNT": "0"},
    ],
)
def test_other_mistakes_name_their_variable(started_with, variables):
    with pytest.raises(ImproperlyConfigured, match=f"BADCASE_{list(variables)[-1]} takes"):
        started_with(**variables)


@pytest.mark.parametrize(
    ("variables", "warnings", "silenced"),
    [
        ({"URL": TLS}, 0, 0),
        ({}, 0, 4),
        ({"URL": "http://localhost:8000"}, 0, 4),
        ({"URL": "http://badcase.example.com"}, 4, 0),
        ({"OTHER_HOSTS": "web"}, 4, 0),
        ({"URL": TLS, "SECRET_KEY": "changeme"}, 1, 0),
    ],
)
def test_the_deployment_check_is_quiet_only_with_tls_or_on_loopback(
    started_with, variables, warnings, silenced
):
    started_with(**variables)
    found = [issue.is_silenced() for issue in run_checks(include_deployment_checks=True, tags=["security"])]
    assert (found.count(False), found.count(True)) == (warnings, silenced)


def test_an_unknown_host_is_told_what_to_set(db, started_with):
    started_with(OTHER_HOSTS="web, Badcase.internal")
    page = Client(headers={"Host": "badcase.example.com"}).get("/sign-in/")
    assert (page.status_code, "BADCASE_URL" in page.text) == (400, True)
    assert Client(headers={"Host": "badcase.internal:8000"}).get("/sign-in/").status_code == 200


def test_with_tls_pages_move_to_https_and_senders_never_do(db, started_with):
    started_with(URL=TLS)
    plain = Client(headers={"Host": "127.0.0.1:8000"})
    assert plain.get("/sign-in/").url == f"{TLS}/sign-in/"
    assert plain.get("/healthz").status_code == 200
    assert plain.get("/metrics").status_code == 401
    assert {plain.post(path).status_code for path in ["/api/v1/events", "/v1/traces", "/v1/logs"]} == {401}


@pytest.mark.parametrize(
    ("variables", "host", "advice"),
    [
        ({}, "127.0.0.1", None),
        ({}, "0.0.0.0", "BADCASE_URL"),
        ({"URL": TLS}, "0.0.0.0", "BADCASE_TRUSTED_PROXY"),
        ({"URL": TLS, "TRUSTED_PROXY": "*"}, "0.0.0.0", None),
    ],
)
def test_a_server_says_what_its_set_up_lacks(
    started_with, monkeypatch, tmp_path, caplog, variables, host, advice
):
    monkeypatch.setattr(address, "_FILE", tmp_path / "address")
    started_with(**variables)
    address.announce(host, 8000)
    assert re.findall(r"BADCASE_\w+", caplog.text) == ([advice] if advice else [])


@pytest.mark.one_mode
def test_a_real_server_believes_only_its_proxy_and_keeps_its_counts_over_a_restart(instance):
    def serve(**variables):
        instance.env |= variables
        server = instance.start("serve", "--no-browser", "--port", instance.port)
        until(lambda: "is serving" in server.log.read_text(), seconds=120)
        return server

    def through_proxy(client, method="GET", path="/sign-in/", scheme="https", **options):
        headers = {"Host": "badcase.example.com", "Origin": TLS, "Cookie": f"badcase_csrf={'a' * 32}"}
        headers |= {"X-CSRFToken": "a" * 32, "X-Forwarded-For": client, "X-Forwarded-Proto": scheme}
        return httpx.request(
            method, instance.url + path, headers=headers, trust_env=False, timeout=60, **options
        )

    def guess(client):
        return through_proxy(client, "POST", data={"username": "owner", "password": "wrong"}).status_code

    server = serve(BADCASE_URL=TLS)
    assert [guess(f"192.0.2.{number}") for number in range(5)] == [200, 200, 200, 200, 429]
    assert through_proxy("192.0.2.1", scheme="http").status_code == 200
    server.kill()
    server.wait()

    server = serve(BADCASE_TRUSTED_PROXY="127.0.0.1")
    assert [guess("192.0.2.1"), guess("192.0.2.1, 127.0.0.1")] == [200, 429]
    assert through_proxy("192.0.2.1", scheme="http").headers["Location"] == f"{TLS}/sign-in/"
    page = through_proxy("192.0.2.1", path=re.search(r"/link/\w+", server.log.read_text())[0])
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert ["Secure" in cookie for cookie in page.headers.get_list("Set-Cookie")] == [True, True]
    assert httpx.get(f"{instance.url}/healthz", trust_env=False).status_code == 200
    checked = instance.run("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert "no issues (0 silenced)" in checked.stdout
