from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from django.db import IntegrityError, transaction

from tests.support.events import message, send
from triage.intake.bulk import insert
from triage.intake.models import Recall

AWKWARD = "tab\t line\n return\r slash\\ \\N \\. quote'\" %s 雪"


@pytest.fixture
def required(project):
    send(project, [message("c", "user", "Hello")])
    return {"origin_id": project.imports.get().pk, "conversation_id": project.conversations.get().pk}


@pytest.mark.parametrize("microsecond", [0, 120_000])
def test_an_inserted_row_is_the_row_that_django_would_save(required, microsecond):
    values = required | {
        "content_hash": -(2**63),
        "place": 2**63 - 1,
        "time": datetime(2026, 3, 1, 0, 30, 0, microsecond, ZoneInfo("Asia/Kolkata")),
        "query": AWKWARD,
        "results": [{"text": AWKWARD, "score": 0.1}],
        "latency_ms": 1e-7,
        "skipped": True,
    }
    Recall.objects.create(identity=1, **values)
    insert(Recall, [values | {"identity": 2}])
    saved, inserted = (row | {"id": 0, "identity": 0} for row in Recall.objects.order_by("identity").values())
    assert inserted == saved
    assert Recall.objects.filter(time=values["time"], metadata__isnull=True).count() == 2


def test_a_broken_constraint_is_djangos_error(required):
    row = required | {"identity": 1, "content_hash": 1, "place": 1}
    with pytest.raises(IntegrityError), transaction.atomic():
        insert(Recall, [row, row])
