import io

from ninja import Router, Schema

from triage.intake import readers
from triage.intake.imports import Receipt, import_records, todays_import
from triage.projects.access import ProjectRequest, TokenAuth

router = Router(tags=["Events"])


class RejectedOut(Schema):
    line: int
    reason: str


class ReceiptOut(Schema):
    accepted: int
    duplicates: int
    rejected: list[RejectedOut]


_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"type": "array", "items": {"type": "object"}}},
        "application/x-ndjson": {"schema": {"type": "string"}},
    },
}


@router.post("/events", auth=TokenAuth(None), response=ReceiptOut, openapi_extra={"requestBody": _BODY})
def send_events(request: ProjectRequest) -> Receipt:
    """Takes a JSON array or JSON Lines. What the reply counts is committed, and sending it again is safe."""
    records = readers.read(io.BytesIO(request.read()), format="events")
    return import_records(origin=todays_import(request.project, "/api/v1/events"), records=records)
