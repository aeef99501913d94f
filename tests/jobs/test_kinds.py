from datetime import date

from tests.support.jobs import declared_kinds
from triage.jobs import sweeper
from triage.jobs.queue import HANDLERS, Work


class Count(Work):
    kind, lane, key = "count", "sums", "{lane}:{week}"
    week: date
    again: bool = False


def test_every_kind_has_a_name_of_its_own_and_a_handler():
    assert sorted(work.kind for work in declared_kinds()) == sorted(HANDLERS)


def test_a_handler_gets_what_was_asked_for_with_its_types(project, monkeypatch):
    got, asked = [], Count(date(2026, 5, 4), again=True)
    monkeypatch.setitem(HANDLERS, Count.kind, None)
    Count.handle_with(lambda job, work: got.append(work))
    asked.enqueue(project)
    assert asked.jobs(project).values_list("kind", "lane", "key").get() == (
        "count",
        "sums",
        "sums:2026-05-04",
    )
    sweeper.drain(project)
    assert got == [asked]
