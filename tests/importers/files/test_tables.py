import gzip

import pytest

from tests.support.files import context, json_lines, of, read, workbook
from triage.importers.records import Unreadable

HEADER = "conversation,user,time,role,text\n"
CLEAN = (
    HEADER + '41,7,2026-04-13 09:00:05,user,"I moved to Zürich, near the café"\n'
    '41,7,2026-04-13 09:00:09,assistant,"Noted.\nIt’s ""lovely""."\n'
)
CHINESE = HEADER + "1,maya,2026-04-13 09:00:05,user,我搬到巴黎了\n"
RESULTS = "conversation;query;rank;memory;score;latency (ms)\n"


def dated(*times):
    return HEADER + "".join(f'c,u,"{time}",user,hi\n' for time in times)


def test_a_row_for_each_message():
    assert of("message", read(CLEAN), "conversation", "user", "time", "role", "text") == [
        ("41", "7", "2026-04-13T09:00:05Z", "user", "I moved to Zürich, near the café"),
        ("41", "7", "2026-04-13T09:00:09Z", "assistant", 'Noted.\nIt’s "lovely".'),
    ]


SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";").replace("h; n", "h, n"),
    "tabs": CLEAN.replace(",", "\t").replace("h\t n", "h, n"),
    "sep": "sep=|\n" + CLEAN.replace(",", "|").replace("h| n", "h, n"),
    "title": "Chats, April\nExported: 1 May 2026,,,,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n41", "\n\n,,,,\n41"),
    "header again": CLEAN.replace('é"\n', 'é"\n' + HEADER),
    "spellings": CLEAN.replace(HEADER, "Session ID, userId ,Created At (UTC),SPEAKER,Message\n"),
    "roles": CLEAN.replace(',user,"', ',Human,"').replace("assistant", "ＢＯＴ"),
    "numeric ids": CLEAN.replace("41,7", "41.0,7.0"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": workbook(
        Chats=[
            ["Chats in April"],
            HEADER.strip().split(","),
            [41, 7, 46125 + 32405 / 86400, "user", "I moved to Zürich, near the café"],
            [41, 7, "2026-04-13 09:00:09", "assistant", 'Noted.\nIt’s "lovely".'],
        ],
        About=[["Made by support"]],
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved_it_reads_as_the_clean_file(way):
    assert read(SAVED[way]) == read(CLEAN)


def test_an_encoding_is_told_from_an_accent_far_in_and_is_reported():
    padding, given = "1,maya,2026-04-13 09:00:05,user," + "x" * 200_000 + "\n", context()
    found = read(CHINESE.replace(HEADER, HEADER + padding).encode("gb18030"), given)
    assert [event["text"][:200_001] for event in found] == ["x" * 200_000, "我搬到巴黎了"]
    assert "read as gb18030" in given.notices[0]


def test_a_named_encoding_wins():
    assert (
        read(CHINESE.replace("我搬到巴黎了", "да").encode("cp1251"), context(encoding="cp1251"))[0]["text"]
        == "да"
    )


@pytest.mark.parametrize(
    "time",
    [
        *("13/04/2026 14:05", "4/13/26 2:05 PM", "13.04.2026, 14:05:00", "2026/4/13 14:05", "1776089100"),
        *(
            "13 Apr 2026 14:05",
            "April 13, 2026 at 2:05 pm",
            "2026年4月13日 下午2:05",
            "2026-04-13 14:05:00 UTC",
        ),
        "Mon Apr 13 2026 16:05:00 GMT+0200 (Central European Summer Time)",
    ],
)
def test_dates_are_read_in_their_common_spellings(time):
    assert read(dated(time))[0]["time"] == "2026-04-13T14:05:00Z"


@pytest.mark.parametrize(
    "time", ["April", "13 April", "0000-00-00", "9999-12-31", "31/02/2026", "1e400", "14:05"]
)
def test_an_absurd_or_partial_date_rejects_only_its_row(time):
    assert [event["type"] for event in read(dated(time, "2026-04-13"))] == ["rejected", "message"]


def test_day_and_month_are_settled_by_the_whole_table_or_asked_for():
    given, doubtful = context(), ["03/04/2026"] * 300
    assert read(dated(*doubtful, "04/13/2026"), given)[0]["time"].startswith("2026-03-04")
    assert given.notices == ["Dates were read month-first, since line 302 can be read no other way."]
    assert read(dated("03/04/2026"), context(dates="day-first"))[0]["time"].startswith("2026-04-03")
    for times in (doubtful, ["03/04/2026", "13/04/2026", "04/13/2026"]):
        with pytest.raises(Unreadable, match=r"line 2 is ambiguous.*--dates day-first"):
            read(dated(*times))


def test_a_date_and_a_time_apart_are_one_moment_in_the_projects_zone():
    table = "conversation,date,time,role,text\nc,2026-04-13,9:00,user,hi\n"
    assert read(table, context(settings={"time_zone": "Asia/Shanghai"}))[0]["time"] == "2026-04-13T01:00:00Z"


def test_a_row_for_each_question_and_answer():
    table = "chat,User,Assistant,contexts,Thumbs,Expected\n"
    table += "c,Where?,Berlin,\"['In Berlin', 'Likes rye']\",👎,Paris\n"
    question, recall, answer, feedback = read(table)
    assert (question["text"], answer["text"], feedback["rating"], feedback["expected"]) == (
        "Where?",
        "Berlin",
        "down",
        "Paris",
    )
    assert recall["results"] == [{"text": "In Berlin"}, {"text": "Likes rye"}]
    assert recall["answer"] == feedback["answer"] == answer["id"]


def test_no_results_differs_from_results_not_captured():
    found = read("conversation,answer,query,results\nc,a1,bread,[]\nc,a2,tea,\n")
    assert of("recall", found, "answer", "results") == [("a1", []), ("a2", None)]


def test_rows_of_results_become_one_recall_with_decimal_commas():
    [recall] = read(RESULTS + "c;bread;2;Likes rye;0,415;1.234\nc;bread;1;In Berlin;0,82;1.234\n")
    assert recall["results"] == [{"text": "In Berlin", "score": 0.82}, {"text": "Likes rye", "score": 0.415}]
    assert recall["latency_ms"] == 1234


def test_a_recall_that_lost_a_row_proves_no_absence():
    found = read(RESULTS + "c;tea;1;A;0,9;5\nc;rye;1;B;0,9;5\nc;rye;2;C;high;5\nc;rye;3;D;0,1;5\n")
    assert of("recall", found, "query", "trimmed") == [("tea", None), ("rye", True)]


def test_a_memorys_text_is_not_claimed_for_the_time_before_its_last_change():
    listing = {
        "id": "m1",
        "memory": "In Paris",
        "user_id": "u",
        "created_at": "2026-01-05",
        "updated_at": "2026-03-03",
    }
    assert of("write", read(json_lines([{"results": [listing]}])), "op", "memory", "text", "time") == [
        ("add", "m1", None, "2026-01-05T00:00:00Z"),
        ("update", "m1", "In Paris", "2026-03-03T00:00:00Z"),
    ]


def test_ratings_on_a_scale_wait_until_the_project_says_which_are_bad():
    table, given = "question,answer,rating\nq,a,1\nr,b,5\n", context()
    assert of("feedback", read(table, given)) == []
    assert any("thumb_down" in notice for notice in given.notices)
    assert of("feedback", read(table, context(settings={"thumb_down": "<=2"})), "rating") == [
        ("down",),
        ("up",),
    ]


def test_with_no_conversation_column_a_pause_starts_another():
    table = "user,time,role,text\n" + "".join(
        f"u,2026-04-13 {time},user,hi\n" for time in ("9:00", "9:00", "9:20", "10:00")
    )
    found = read(table)
    assert [event["conversation"] == found[0]["conversation"] for event in found] == [True, True, True, False]
    assert len({event["id"] for event in found}) == 4


def test_our_events_can_be_a_table():
    table = 'Type,User,Op,Memory,Text,Sources,Conversation\nwrite,u,add,m1,In Paris,"u1, u2",c\n'
    assert of("write", read(table), "memory", "text", "sources") == [
        ("m1", "In Paris", [{"message": "u1"}, {"message": "u2"}])
    ]


def test_unknown_columns_are_refused_until_they_are_named():
    table = "Frage,Antwort\nWo?,Berlin\n"
    with pytest.raises(Unreadable, match=r"\(Frage, Antwort\).*--column FIELD=HEADER"):
        read(table)
    found = read(table, context(columns={"frage": "question", "Antwort": "answer"}))
    assert of("message", found, "role", "text") == [("user", "Wo?"), ("assistant", "Berlin")]
    with pytest.raises(Unreadable, match="no field called reply"):
        read(table, context(columns={"Antwort": "reply"}))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("c,u,,user,one, two", "more cells than the header"),
        ("1.23457E+17,u,,user,hi", "rounded by a spreadsheet"),
    ],
)
def test_a_damaged_row_is_rejected_not_misread(row, reason):
    good, bad = sorted(read(f"{HEADER}c,u,,user,fine\n{row}\n"), key=lambda event: event["type"])
    assert (good["text"], bad["line"], reason in bad["reason"]) == ("fine", 3, True)


def test_a_quote_that_never_closes_does_not_swallow_the_rows_after_it():
    with pytest.raises(Unreadable, match="line 2 is never closed"):
        read(HEADER + 'c,u,,user,"open\nc,u,,user,swallowed\n')
