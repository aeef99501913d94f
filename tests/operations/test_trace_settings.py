import json

import pytest

from tests.support.traces import evaluation, exchange, log, post
from triage.projects.models import Project

URL = "/p/default/settings/traces/"
PAYLOAD = {"input": {"said": "<b>Any tips?"}, "output": {"results": [{"id": "7", "memory": "Likes ramen"}]}}


@pytest.fixture
def submit(project, admin, signed_in):
    return lambda **fields: signed_in(admin).post(URL, project.settings.model_dump() | fields)


def test_the_page_lists_the_names_seen_lately_and_how_they_are_read(project, viewer, signed_in, with_token):
    post(with_token(), [*exchange("t", ["Hi"], "Hello"), log("", evaluation(2, "stars"), trace="t")])
    seen = signed_in(viewer).get(URL).context["seen"]
    assert [(one.name, is_taken) for one, is_taken in seen["score"] + seen["retriever"]] == [
        ("stars", False),
        ("search", True),
    ]


def test_saved_settings_apply_to_the_next_request(project, submit, with_token):
    assert submit(thumb_score="stars", thumb_down="<=2").status_code == 302
    post(with_token(), [*exchange("t", ["Hi"], "Hello"), log("", evaluation(2, "stars"), trace="t")])
    assert project.conversations.get().feedbacks.get().rating == "down"


def test_a_preview_or_a_preset_shows_what_is_found_and_saves_nothing(submit):
    page = submit(action="preview", question_path="input.said", payload=json.dumps(PAYLOAD))
    assert page.context["found"].question == "<b>Any tips?"
    assert page.context["found"].results == [{"id": "7", "text": "Likes ramen"}]
    assert "<b>" not in page.text
    assert 'value="output.results"' in submit(action="mem0").text
    assert Project.objects.get().stored_settings == {}


@pytest.mark.parametrize(
    ("field", "text", "reason"),
    [
        ("payload", '{"input": "cut', "whole JSON"),
        ("query_path", "q", "input, output"),
        ("thumb_down", "<x", "<=2"),
    ],
)
def test_a_mistake_is_explained_beside_its_field(submit, field, text, reason):
    assert reason in submit(action="preview", **{field: text}).context["form"].errors[field][0]
