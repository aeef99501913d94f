import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals.errors import SetError
from evals.sets.files import build_set, export_set, parse_set, read_set
from tests.evals.toy import MOVED, one_case


@pytest.mark.parametrize(
    "word", ["no", "18", "007", "1.10", "1:30", "true", "True", "null", "2026-01-05", "1e3", "0x1F", ".inf"]
)
def test_an_expected_value_keeps_its_spelling(word):
    case = parse_set(one_case(f"answer: [{word}, {{any: [{word}]}}]")).cases[0]
    assert [wanted.phrases for wanted in case.expect.answer] == [(word,), (word,)]


def test_json_numbers_are_words_too():
    text = '{"cases": [{"id": 7, "question": "How much?", "expect": {"answer": [1.50, 18, false]}}]}'
    case = parse_set(text).cases[0]
    assert (case.id, [wanted.text for wanted in case.expect.answer]) == ("7", ["1.50", "18", "false"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one_case("recaled: [a]"), "case 'c': expect.recaled: unknown key; did you mean `recalled`?"),
        (one_case("recalled: [a]", more="k: 0,"), "case 'c': k: "),
        (one_case("recalled: [a]", more="time: soon,"), "case 'c': time: 'soon' is not a time"),
        (one_case("recalled: [a, '']"), "case 'c': expect.recalled[2].text: must not be empty"),
        (one_case("recalled: [{id: m9}]"), "case 'c': expect: its store has no memory 'm9'"),
        (one_case("recalled: [a]", store="nobody"), "case 'c': store: there is no store named 'nobody'"),
        (one_case("recalled: [a]", more="forget: [m9],"), "case 'c': forget: its store has no memory 'm9'"),
        (one_case("recalled: [a]", more="neighbours: [ines],"), "cannot be its own neighbour"),
        (one_case("recalled: [a]", question=""), "case 'c': `question` is needed to check `recalled`"),
        (one_case("writes: [{op: add}]"), "its store needs `messages`"),
        (one_case("abstains: maybe"), "case 'c': expect.abstains: must be true or false"),
        (one_case(""), "case 'c': expect: nothing is expected"),
        (one_case("recalled: [a], recalled: [b]"), "`recalled` is given twice"),
        (MOVED.replace("id: past", "id: city"), "case id 'city' is used 2 times"),
        (MOVED.replace("id: m3", "id: m2"), "store 'ines': memory id 'm2' is used 2 times"),
        (f"format: 2\n{MOVED}", "reads format 1, not 2"),
        ("cases: [", "line "),
        ("cases: &all [*all]", "aliases"),
        (MOVED.replace("id: pet", 'id: "a\\0"'), "id: must be one line"),
        ("cases: [3]", "case number 1: must be a mapping"),
        ("just words", "needs a top-level `cases` list"),
    ],
)
def test_a_fault_is_named_by_case_and_key(text, message):
    with pytest.raises(SetError) as raised:
        parse_set(text)
    assert message in str(raised.value)


def test_a_file_without_a_name_takes_its_own(tmp_path):
    path = tmp_path / "nightly.yaml"
    path.write_text(MOVED.replace("name: core", ""))
    assert read_set(path).name == "nightly"


def test_the_hash_follows_content_and_not_layout():
    original = parse_set(MOVED)
    as_json = parse_set(json.dumps(original.as_dict() | {"name": "other"}, sort_keys=True))
    assert as_json.content_hash() == original.content_hash()
    assert parse_set(MOVED.replace("[Pip]", "[Pop]")).content_hash() != original.content_hash()


def test_unknown_memory_keys_survive_with_their_types():
    text = MOVED.replace("named Pip}", "named Pip, weight: 0.5, metadata: {pinned: true}}")
    memory = parse_set(export_set(parse_set(text))).stores["ines"].memories[2].as_dict()
    assert (memory["weight"], memory["metadata"]) == (0.5, {"pinned": True})


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.one_of(st.text(min_size=1), st.sampled_from(["no", "~", "1_000", "=", "<<", "1e3"])).filter(str.strip)
)
def test_any_text_comes_back_from_an_export_unchanged(text):
    case = {"id": "c", "store": text, "question": text, "expect": {"answer": [text], "abstains": False}}
    original = build_set({"name": "n", "stores": {text: {"memories": [text]}}, "cases": [case]})
    exported = export_set(original)
    assert parse_set(exported) == original
    assert export_set(parse_set(exported)) == exported
