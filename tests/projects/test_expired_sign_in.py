from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from tests.support.pages import PAGES

PAGE = "/p/default/review/7/?week=2026-W21"


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Referer": f"http://testserver{PAGE}"}, PAGE),
        ({"HX-Request": "true", "HX-Current-URL": f"http://testserver{PAGE}"}, PAGE),
        ({"Referer": "https://elsewhere.example/p/default/cases/"}, "/p/default/"),
        ({}, "/p/default/"),
    ],
)
def test_signing_in_after_any_post_leads_back_to_the_page_of_its_form(db, headers, expected):
    for route in PAGES:
        url = f"/p/default/{route}".replace("<int:pk>", "7").replace("<slug:format>", "csv")
        reply = Client().post(url, headers=headers)
        to = urlsplit(reply.get("HX-Redirect") or reply.url)
        assert (to.path, parse_qs(to.query)["next"]) == ("/sign-in/", [expected]), route
