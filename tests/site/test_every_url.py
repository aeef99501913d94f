"""Walks every URL, so that a new page or route cannot be left unguarded."""

import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from tests.support.furnished import MARKUP, furnish
from triage.intake.traces.api import api as otlp
from triage.projects.access import TokenAuth
from triage.projects.models import Role
from triage.site.api import api

OUTSIDE_PROJECTS = {"", "sign-in/", "sign-out/", "link/<secret>", "password/", "projects/new/", "healthz"}
ANY_MEMBER_MAY_POST = {"settings/tokens/", "settings/tokens/<int:pk>/revoke/"}
ODD_VALUES = ["\0", "\U0001f600²", "-1", "9" * 30, "NaN", "0000-00-00", MARKUP]
PARAMETERS = ["q", "page", "week", "since", "at", "id", "user", "set", "target", "version", "verdict", "sort"]


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route, pattern.callback


PAGES = {route.removeprefix("p/<slug>/"): view for route, view in routes() if route.startswith("p/<slug>/")}
OPERATIONS = [
    (method, root + path, operation)
    for root, served in [("/api/v1", api), ("/v1", otlp)]
    for _, router in served._routers
    for path, view in router.path_operations.items()
    for operation in view.operations
    for method in operation.methods
]


@pytest.fixture
def rows(project, admin, reviewer):
    return furnish(project, admin, reviewer)


def address(route, rows, slug="default"):
    """A route's id is that of the row named by the word before it. A new word needs a row in furnish()."""
    route = re.sub(r"([\w-]+)/<int:\w+>", lambda found: f"{found[1]}/{rows[found[1]].pk}", route)
    return f"/p/{slug}/" + route.replace("<slug:format>", "csv")


def test_every_url_is_a_scoped_page_a_route_with_a_token_or_known_to_be_neither():
    others = {route for route, _ in routes() if not route.startswith(("p/<slug>/", "api/v1/", "v1/"))}
    assert others == OUTSIDE_PROJECTS
    assert [route for route, view in PAGES.items() if not hasattr(view, "roles")] == []
    assert all(isinstance(operation.auth_callbacks[0], TokenAuth) for _, _, operation in OPERATIONS)


def test_strangers_are_sent_to_sign_in_and_outsiders_find_nothing(rows, outsider, signed_in):
    stranger, other = Client(), signed_in(outsider)
    for route in PAGES:
        for method in ("GET", "POST"):
            assert stranger.generic(method, address(route, rows)).url.startswith("/sign-in/"), route
            assert other.generic(method, address(route, rows)).status_code == 404, route
            if "<int:" in route:  # Our row's id, under the project that they do run.
                assert other.generic(method, address(route, rows, "elsewhere")).status_code in (404, 405), (
                    route
                )


def test_no_page_of_another_project_shows_ours(rows, outsider, signed_in):
    for route in PAGES:
        if "<int:" not in route:
            page = signed_in(outsider).get(address(route, rows, "elsewhere"), follow=True)
            assert b"vegetarian" not in page.getvalue(), route


def test_each_role_gets_what_it_may_and_no_more(rows, viewer, reviewer, signed_in):
    for member, role in [(viewer, Role.VIEWER), (reviewer, Role.REVIEWER)]:
        client = signed_in(member)
        for route, view in PAGES.items():
            for method, needed in zip(("GET", "POST"), view.roles, strict=True):
                status = client.generic(method, address(route, rows)).status_code
                assert (status == 403) == (Role.values.index(needed) > Role.values.index(role)), (route, role)


def test_a_viewer_changes_nothing(rows, viewer, signed_in, django_assert_max_num_queries):
    client = signed_in(viewer)
    for route in PAGES.keys() - ANY_MEMBER_MAY_POST:
        with django_assert_max_num_queries(200) as queries:
            client.post(address(route, rows), {"action": "dismiss", "name": "x", "cause": "not_memory"})
        assert not [query for query in queries if re.match("INSERT|UPDATE|DELETE", query["sql"])], route


def test_every_page_keeps_users_text_as_text_under_a_strict_policy(rows, admin, signed_in):
    client, escaped = signed_in(admin), 0
    for route in PAGES:
        page = client.get(address(route, rows), {"id": "m1"}, follow=True)
        assert page.status_code in (200, 404, 405), route
        if page.status_code == 200 and page["Content-Type"].startswith("text/html"):
            assert "<script>" not in page.text, route
            assert not re.search(r"<\w[^<>]* (style|on\w+)=", page.text), route
            assert "default-src 'self'" in page["Content-Security-Policy"]
            escaped += "&lt;script&gt;" in page.text
    assert escaped > 10


@pytest.mark.parametrize("value", ODD_VALUES, ids=range(len(ODD_VALUES)))
def test_odd_values_in_a_query_or_a_form_break_no_page(rows, admin, signed_in, value):
    client = signed_in(admin)
    fields = dict.fromkeys([*PARAMETERS, "name", "note", "text", "fact", "cause", "assignee", "case"], value)
    for route in PAGES:
        assert client.get(address(route, rows), fields).status_code < 500, route
        assert client.post(address(route, rows), fields).status_code < 500, route


def test_a_post_without_its_csrf_token_is_refused(rows, admin):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin)
    assert {client.post(address(route, rows)).status_code for route in PAGES} == {403}


def test_every_route_checks_its_token_role_and_project(rows, viewer, reviewer, outsider, with_token):
    elsewhere = with_token(outsider, project=outsider.memberships.get().project)
    for method, path, operation in OPERATIONS:
        role = operation.auth_callbacks[0].role
        url = re.sub(r"(\w+)/\{int:\w+\}", lambda found: f"{found[1]}/{rows[found[1]].pk}", path)
        url = re.sub(r"\{\w+\}", rows["sets"].name, url)

        def status(client, method=method, url=url):
            return client.generic(method, url, "{}", "application/json").status_code

        assert status(Client()) == status(Client(headers={"Authorization": "Bearer wrong"})) == 401, url
        assert (status(with_token()) == 403) == (role is not None), url
        assert (status(with_token(viewer)) == 403) == (role != Role.VIEWER), url
        assert (status(with_token(reviewer)) == 403) == (role == Role.ADMIN), url
        if "{" in path:
            assert status(elsewhere) in (404, 422), url
        assert b"vegetarian" not in elsewhere.generic(method, url, "{}", "application/json").getvalue(), url
