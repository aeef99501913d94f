"""Importing in the browser under a name that is taken."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.evals.toy import MOVED
from triage.replay.sets import remove_case

TABLE = "question,expected,memories\nDinner?,tofu,Likes tofu\n"


@pytest.fixture
def upload(signed_in, reviewer, version):
    def post(text=TABLE, file="core.csv", **fields):
        data = {"file": SimpleUploadedFile(file, text.encode()), **fields}
        return signed_in(reviewer).post("/p/default/replays/sets/import/", data, follow=True).text

    return post


def consent_in(page):
    return {"asked": "core", "replace": re.search(r'name="replace" value="(\w+)"', page)[1]}


def sizes(project):
    return dict(project.sets.values_list("name", "size"))


def test_it_asks_first_and_then_says_what_it_replaced(project, upload):
    page = upload()
    assert sizes(project) == {"core": 3}
    assert "3 cases removed, 0 changed, 1 added" in page
    assert "kept as core@1" in upload(name="core-2", **consent_in(page))
    assert sizes(project) == {"core": 1}


def test_another_name_leaves_the_set_alone(project, upload):
    assert 'value="core-2"' in upload()
    assert "cannot name a set" in upload(name="a/b")
    upload(name="core-2", asked="core")
    assert sizes(project) == {"core": 3, "core-2": 1}


def test_an_answer_counts_only_for_the_file_and_the_set_that_were_asked_about(project, upload, version):
    consent = consent_in(upload())
    assert "already a set named" in upload(TABLE.replace("Dinner", "Lunch"), **consent)
    remove_case(regression_set=version.set, key="pet")
    assert "2 cases removed" in upload(**consent)
    assert sizes(project) == {"core": 2}


def test_the_same_content_is_not_asked_about_but_a_changed_store_is(upload):
    assert "Imported as core@1" in upload(MOVED, "x.yaml")
    assert "0 cases removed, 3 changed" in upload(MOVED.replace("at eight", "at nine"), "x.yaml")
