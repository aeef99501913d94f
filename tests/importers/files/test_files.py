import gzip
import json
import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.events import message, send, story
from tests.support.files import bring, context, json_lines, of, read, records_of, stream_of, workbook, zipped
from triage.importers import limits
from triage.importers.files.opening import json_values, text, workbooks
from triage.importers.records import Unreadable
from triage.intake.models import Message, Recall, Write

EVENTS = [message("c", "user", "Café ] }"), message("c", "assistant", "二")]
LINES = json_lines(EVENTS)
PRETTY = json.dumps(EVENTS, indent=2)


@pytest.mark.parametrize(
    "content",
    [
        PRETTY,
        PRETTY.encode("utf-16"),
        "\ufeff" + LINES.replace("\n", "\n\ufeff"),
        LINES.replace("\n", ",\r\n"),
        LINES.replace("\n", ""),
        "".join(json.dumps(event, indent=2) for event in EVENTS),
        json_lines([EVENTS[:1], EVENTS[1:]]),
        json.dumps({"events": EVENTS, "next": None}, indent=2),
        gzip.compress(LINES.encode()),
        zipped({"b/2.gz": gzip.compress(json.dumps(EVENTS[1]).encode()), "b/1": json.dumps(EVENTS[0])}),
    ],
    ids=range(10),
)
def test_json_is_read_however_it_is_laid_out_or_packed(content):
    assert read(content) == EVENTS


def test_json_lines_that_start_in_the_middle_of_a_line_lose_only_that_one():
    broken, *rest = read(f'": null}}\n{LINES}')
    assert (broken["line"], rest) == (1, EVENTS)


def test_a_comment_or_a_fence_is_not_json():
    assert of("rejected", read(f"// April\n{LINES}```\n"), "line") == [(1,), (4,)]
    assert of("rejected", read(PRETTY.replace("},", "}, // April")), "line") == [(2,)]
    with pytest.raises(Unreadable):
        read(f"```json\n{PRETTY}\n```")


@pytest.mark.parametrize("shape", ["%s\n", "[\n%s\n]"], ids=["lines", "array"])
def test_nan_and_half_an_emoji_are_read(shape):
    recall = '{"type": "recall", "conversation": "c", "query": "\\ud83d", "floor": NaN}'
    assert of("recall", read(shape % recall), "query", "floor") == [("\ufffd", None)]


def test_an_array_is_read_wherever_its_blocks_end(monkeypatch):
    values = [
        event | {"seq": -12, "trimmed": True, "metadata": {"a": [None, 1.5e-7]}} for event in EVENTS * 3
    ]
    for size in range(8, 40):
        monkeypatch.setattr(text, "BLOCK", size)
        monkeypatch.setattr(json_values, "BLOCK", 1)
        assert read(json.dumps(values)) == values


def test_an_array_that_is_cut_short_keeps_its_start_and_says_so():
    first, rest = read(PRETTY[:-20])
    assert (first, rest["line"], "Nothing after it was read" in rest["reason"]) == (EVENTS[0], 2, True)


@pytest.mark.parametrize(
    "shape", ["[%s]", "%s", "text,role,conversation\n%s"], ids=["array", "lines", "table"]
)
def test_memory_does_not_grow_with_a_file(shape):
    words = "x" * 5000
    record = f"{words},user,c\n" if "role" in shape else json.dumps(message("c", "user", words)) + ",\n"
    stream = stream_of(shape % (record * 3000))
    tracemalloc.start()
    count = sum(1 for _ in records_of(stream))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 5_000_000) == (3000, True)


def test_an_archive_passes_over_what_is_not_data_and_rejects_what_is_damaged():
    given, cut = context(), gzip.compress(LINES.encode())[:20]
    found = read(zipped({"a.jsonl": LINES, "README": "Hello", "cut.gz": cut, "__MACOSX/._a": b"\0\1"}), given)
    assert of("rejected", found, "line", "reason") == [(0, "The archive is damaged or cut short.")]
    assert (len(of("message", found)), len(given.notices)) == (2, 1)
    assert given.notices[0].startswith("README was passed over")


def test_two_copies_of_a_file_in_one_archive_are_the_same_events(project):
    receipt = bring(project, zipped({"a": LINES, "b": LINES}))
    assert (receipt.accepted, receipt.duplicates) == (2, 2)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "no JSON objects"),
        ("Dear diary\nIt rained.", "neither JSON nor a table"),
        ('{"colour": "red"}', r"keys \(colour\) fit none"),
        (b"PAR1....", "Parquet"),
        (random.Random(1).randbytes(9000), "not text"),
        (zipped({"a": LINES})[:-30], "damaged"),
        (zipped({"a.zip": zipped({"a": LINES})}), "archive inside an archive"),
        (zipped({"xl/workbook.xml": ""}).replace(b"\x14\0\0\0\x08", b"\x14\0\1\0\x08"), "password"),
        (zipped({"xl/workbook.xml": "<"}), "workbook is damaged"),
        ("[" * 100_000, "limit of 200 levels"),
        (json.dumps({"messages": json.loads("[" * 300 + "]" * 300)}), "limit of 200 levels"),
        (workbook(first_row=1_000_000, Far=[["x"] * 20]), "limit of 10,000,000 cells"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_refused_with_the_reason(content, reason):
    with pytest.raises(Unreadable, match=reason):
        read(content)


@pytest.mark.parametrize(
    ("module", "limit", "content", "reason"),
    [
        (limits, "MOST_FILES", zipped(dict.fromkeys(map(str, range(101)), "")), "limit of .* files"),
        (limits, "MOST_UNPACKED_BYTES", zipped({"a": LINES}), "limit of .* GiB"),
        (limits, "RATIO_APPLIES_FROM", zipped({"a": " " * 1_000_000}), "500 times its size"),
        (limits, "RATIO_APPLIES_FROM", gzip.compress(b" " * 1_000_000), "500 times its size"),
        (workbooks, "MOST_WORKBOOK_BYTES", workbook(One=[["x"]]), "limit of .* MiB"),
        (text, "MOST_RECORD_CHARACTERS", '{"text": "' + "x" * 500, "limit of .* characters"),
        (json_values, "MOST_RECORD_CHARACTERS", '[{"text": "' + "x" * 500, "limit of .* characters"),
    ],
    ids=range(7),
)
def test_past_a_limit_the_refusal_names_it(monkeypatch, module, limit, content, reason):
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(Unreadable, match=reason):
        read(content)


def test_values_that_databases_dislike_never_fail_a_file(project):
    table = b"conversation,query,memory,score,k\n" + b"9007199254740993,a\0b,half \xf0\x9f,NaN,1e400\n"
    chat = '{"messages": [{"role": "user", "content": "\\ud83d\\u0000"}], "id": %s}' % ("9" * 30)
    receipt = bring(project, zipped({"table": table, "chat": chat}))
    assert (receipt.accepted, receipt.rejected) == (2, [])
    assert Recall.objects.get().conversation.key == "9007199254740993"
    assert Message.objects.get().text == "\ufffd\ufffd"


@pytest.mark.parametrize(
    ("words", "is_trimmed"),
    [
        ("Lives in [REDACTED]", True),
        ("Lives in… [12 chars truncated]", True),
        ("Likes truncated cones", False),
        pytest.param("[" + "a_" * 200_000, False, id="long"),
    ],
)
def test_evidence_that_was_cut_or_redacted_is_marked(project, words, is_trimmed):
    recall = {"type": "recall", "conversation": "c", "results": [words]}
    send(project, [recall, {"type": "write", "user": "u", "op": "add", "text": words}], harvest=False)
    assert Recall.objects.get().trimmed == Write.objects.get().trimmed == is_trimmed


TURN = {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "add_memory", "input": {}}]}
REPLY = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "[]"}, "Hi"]}
NODE = {"parentId": "a", "role": "assistant", "content": "Hi", "annotation": {"rating": 1}, "output": [TURN]}
VALUES = [
    story(),
    [{"id": 1, "messages": [TURN, REPLY], "label": True, "time": 1776070800, "metadata": {"user": "u"}}],
    [{"conversations": [{"from": "function_call", "value": "{}"}, {"from": "observation", "value": "x"}]}],
    [{"type": turn["role"], "uuid": turn["role"], "message": turn, "cwd": "/"} for turn in (TURN, REPLY)],
    [
        {
            "data": {"rating": 1},
            "meta": {"message_id": "a"},
            "snapshot": {"history": {"messages": {"a": NODE}}},
        }
    ],
    [{"user": "u", "time": "13/04/2026", "question": "q", "answer": "a", "rating": 1, "results": ["r"]}],
    [{"conversation": "c", "query": "q", "memory": "m", "rank": 1, "score": 0.5, "latency": "1,234"}],
    [{"id": "m", "memory": "m", "created": "2026-01-01", "updated": "2026-02-01", "valid_to": "9999-12-31"}],
    [
        {
            "user": "u",
            "date": "2026-01-01",
            "time": "9:00",
            "role": "bot",
            "text": "t",
            "rating": "up",
            "seq": 1,
        }
    ],
]
TABLE = "Title\nchat;user;time;role;text;rating;results\n" + "c;u;13.04.2026 9:00;bot;\"a\nb\";1;['x']\n" * 3
FILES = [json_lines(values).encode() for values in VALUES] + [TABLE.encode("utf-16"), TABLE.encode()]
FILES += [
    gzip.compress(FILES[0], mtime=0),
    zipped({"a": TABLE}),
    workbook(One=[["question", "answer"], ["q", 1]]),
]
ODD = [
    None,
    True,
    -1,
    10**30,
    10**500,
    float("nan"),
    "",
    "\0\ud83d",
    "[",
    "0001-01-01",
    "1/2/3",
    [],
    [[]],
    {},
    {"a": {}},
]


def gives_events_or_reasons(content):
    try:
        return all(event["type"] != "rejected" or event["reason"] for event in read(content))
    except Unreadable as error:
        return bool(str(error))


def damaged(value, dice):
    if dice.random() < 0.08:
        return dice.choice(ODD)
    if isinstance(value, dict):
        return {key: damaged(item, dice) for key, item in value.items() if dice.random() > 0.03}
    return [damaged(item, dice) for item in value] if isinstance(value, list) else value


@settings(max_examples=400)
@given(
    st.sampled_from([b"", *FILES]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=9))),
)
def test_no_bytes_make_an_importer_raise_anything_but_a_refusal(content, splices):
    for place, removed, added in splices[:4]:
        at = int(place * len(content))
        content = content[:at] + added + content[at + removed :]
    assert gives_events_or_reasons(content)


@pytest.mark.parametrize("seed", range(len(VALUES)))
def test_no_shape_of_json_makes_an_importer_raise_anything_but_a_refusal(seed):
    dice = random.Random(seed)
    for _ in range(40):
        values = VALUES[seed] + [damaged(value, dice) for value in VALUES[seed] * 8]
        assert gives_events_or_reasons(json.dumps(values))
