"""What is sent to the provider, and what happens when it fails or lies."""

import base64
import hashlib
import json
import threading
from dataclasses import replace
from urllib.parse import parse_qsl, urlsplit

import flask
import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from joserfc.jwk import RSAKey

from tests.support.ports import free_port
from triage.projects import oidc
from triage.projects.models import Identity
from triage.site.logs import Formatter

DISCOVERY, TOKEN = "/.well-known/openid-configuration", "/oauth2/token"
pytestmark = pytest.mark.usefixtures("rule")


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def without(claims, *names):
    return {name: value for name, value in claims.items() if name not in names}


@pytest.fixture
def fails(sign_on, provider, caplog):
    def check(advice=""):
        page = sign_on("nia")
        assert (page.status_code, page.wsgi_request.user.is_authenticated) == (424, False)
        assert "Try again in a moment" in page.text
        assert advice in page.text
        assert not Identity.objects.exists()
        log = "".join(Formatter().format(line) for line in caplog.records if line.name == oidc.__name__)
        sessions = str([session.get_decoded() for session in Session.objects.all()])
        assert "The sign-in provider" in log
        assert provider.registration.client_secret not in page.text + log + sessions

    return check


def test_it_uses_pkce_a_state_and_a_nonce_and_comes_back_to_the_public_url(provider, settings):
    settings.PUBLIC_URL, sent, client = "http://localhost:8000", {}, Client()
    provider.spoilers[TOKEN] = lambda reply: sent.update(flask.request.form) or reply
    page = client.post("/sign-in/oidc/")
    asked = dict(parse_qsl(urlsplit(page.context["url"]).query))
    assert client.get(provider.authorize(page, "nia")).status_code == 302
    assert asked["code_challenge"] == encoded(hashlib.sha256(sent["code_verifier"].encode()).digest())
    assert (asked["code_challenge_method"], asked["scope"]) == ("S256", "openid email")
    assert min(len(asked["state"]), len(asked["nonce"])) >= 20
    assert asked["redirect_uri"] == "http://localhost:8000/sign-in/oidc/callback/"


def test_next_stays_on_the_site(sign_on):
    assert sign_on("nia", next="/p/default/cases/?q=a").url == "/p/default/cases/?q=a"
    for away in [
        "https://other.example/",
        "//other.example",
        "/\\other.example",
        "javascript:1",
        "/\t/a.example",
    ]:
        assert sign_on("nia", next=away).url == "/"


CLAIMS = {
    "another issuer": {"iss": "https://other.example"},
    "another audience": {"aud": ["another client"]},
    "another nonce": {"nonce": "replayed", "nonce_supported": False},
    "expired": {"exp": 1},
    "an empty subject": {"sub": ""},
    "a subject that is no text": {"sub": 7},
    "a NUL in the subject": {"sub": "a\0"},
    "a long subject": {"sub": "a" * 256},
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_well_signed_token_with_a_wrong_claim_is_refused(provider, fails, name):
    provider.reissue(lambda claims: claims | CLAIMS[name])
    fails("cannot be trusted")


def test_a_token_that_another_key_signed_is_refused(provider, fails):
    provider.reissue(dict, key=RSAKey.generate_key(2048))
    fails("cannot be trusted")


def unsigned(reply):
    header = encoded(json.dumps({"alg": "none"}).encode())
    return reply | {"id_token": f"{header}.{reply['id_token'].split('.')[1]}."}


def echo(_):
    secret = flask.request.authorization.password
    return {"error": "invalid_client", "error_description": f"{secret} is wrong"}, 401


FORGED = {"sub": "nia", "email": "nia@acme.example", "email_verified": True}
REPLIES = {
    "discovery is down": (DISCOVERY, lambda _: ("Down", 503), "is not working"),
    "discovery is a web page": (DISCOVERY, lambda _: "<html>", "BADCASE_OIDC_ISSUER"),
    "discovery is a list": (DISCOVERY, lambda _: [], "BADCASE_OIDC_ISSUER"),
    "another issuer": (
        DISCOVERY,
        lambda found: found | {"issuer": "https://other.example"},
        "discovery page",
    ),
    "a script": (DISCOVERY, lambda found: found | {"authorization_endpoint": "javascript:1"}, ""),
    "no keys": ("/jwks", lambda _: {"keys": []}, ""),
    "tokens are down": (TOKEN, lambda _: ("Down", 500), "is not working"),
    "a wrong secret": (TOKEN, echo, "BADCASE_OIDC_CLIENT_SECRET"),
    "claims with no token": (TOKEN, lambda reply: without(reply, "id_token") | {"userinfo": FORGED}, ""),
    "no token at all": (TOKEN, lambda reply: reply | {"id_token": "nonsense"}, ""),
    "no signature": (TOKEN, unsigned, ""),
}


@pytest.mark.parametrize("name", REPLIES)
def test_a_bad_reply_gives_a_page_that_says_what_to_do(provider, fails, name):
    path, provider.spoilers[path], advice = REPLIES[name]
    fails(advice)


def test_a_provider_that_is_gone_or_hangs_gives_that_page_too(provider, fails, settings, monkeypatch):
    monkeypatch.setattr(oidc, "TIMEOUT_SECONDS", 0.1)
    done = threading.Event()
    provider.spoilers[DISCOVERY] = lambda found: (done.wait(10), found)[1]
    fails("could not be reached")
    done.set()
    settings.OIDC = replace(settings.OIDC, issuer=f"http://127.0.0.1:{free_port()}")
    fails("could not be reached")


def test_an_address_may_come_from_userinfo_but_only_for_the_same_subject(provider, fails, name_of):
    provider.reissue(lambda claims: without(claims, "email", "email_verified"))
    provider.spoilers["/userinfo"] = lambda claims: claims | {"sub": "somebody else"}
    fails()
    del provider.spoilers["/userinfo"]
    assert name_of("nia") == "nia"


def test_one_address_does_not_borrow_anothers_verification(provider, name_of):
    provider.reissue(lambda claims: without(claims, "email_verified") | {"email": "nia@acme.example"})
    assert name_of(provider.account("7", "nia@other.example")) is None
