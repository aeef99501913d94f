import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.events import message, story, work
from triage.intake import ledger
from triage.intake.imports import import_file, start_import
from triage.intake.models import Import, Message, UploadPart


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


@pytest.mark.parametrize("encode", [lines, json.dumps, lambda events: json.dumps(events, indent=2)])
def test_the_api_takes_json_lines_or_an_array(project, with_token, encode):
    events = [message("c", "user", "a\u2028b"), {"type": "nope"}, message("c", "assistant", "ok")]
    reply = with_token().post("/api/v1/events", encode(events), content_type="application/json").json()
    assert (reply["accepted"], [bad["line"] for bad in reply["rejected"]]) == (2, [2])


def test_a_line_that_is_not_json_is_reported_and_blank_lines_count(project, with_token):
    body = f'{lines([message("c", "user", "a")])}\n{{"type": "mess\n{lines([message("c", "user", "b")])}'
    reply = with_token().post("/api/v1/events", body, content_type="application/x-ndjson").json()
    assert reply["accepted"] == 2
    assert [(bad["line"], bad["reason"][:14]) for bad in reply["rejected"]] == [(3, "Not valid JSON")]


def test_a_body_that_is_no_events_at_all_is_a_bad_request(with_token):
    assert with_token().post("/api/v1/events", "<html>", content_type="text/html").status_code == 400


def test_what_the_api_acknowledges_is_stored_with_its_harvest_owed(project, with_token, viewer):
    with_token().post("/api/v1/events", story(), content_type="application/json")
    before = with_token(viewer).get("/api/v1/status").json()
    work(project)
    after = with_token(viewer).get("/api/v1/status").json()
    assert (before["messages"], before["cases"], before["jobs"]) == (5, 0, {"pending": 1, "failed": 0})
    assert (after["recalls"], after["writes"], after["cases"], after["jobs"]["pending"]) == (1, 1, 1, 0)


def test_an_upload_shows_progress_then_its_cases_and_rejections(project, admin, signed_in):
    client, file = signed_in(admin), SimpleUploadedFile("week.jsonl", lines([*story(), {}]).encode())
    page = client.post("/p/default/data/", {"file": file}, follow=True)
    assert "<progress" in page.text
    work(project)
    done = client.get(page.request["PATH_INFO"]).text
    assert "It holds 1 case" in done
    assert "type must be one of" in done
    assert not UploadPart.objects.exists()


def test_an_unreadable_upload_says_why(project, admin, signed_in):
    client = signed_in(admin)
    page = client.post("/p/default/data/", {"file": SimpleUploadedFile("a.txt", b"Dear diary")}, follow=True)
    work(project)
    assert "neither JSON Lines nor" in client.get(page.request["PATH_INFO"]).text


def test_an_import_that_was_cut_off_goes_on_where_it_stopped(project, monkeypatch):
    monkeypatch.setattr(ledger, "BATCH", 2)
    content = lines([message("c", "user", "yes")] * 5).encode()
    origin = start_import(project=project, source=Import.Source.UPLOAD, name="f", size=len(content))

    def crash_in_the_second_batch(position):
        if Message.objects.count() > 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_file(origin=origin, stream=io.BytesIO(content), progress=crash_in_the_second_batch)
    origin.refresh_from_db()
    assert origin.accepted == Message.objects.count() == 2
    import_file(origin=origin, stream=io.BytesIO(content))
    origin.refresh_from_db()
    assert (origin.accepted, origin.duplicates, Message.objects.count()) == (5, 0, 5)
