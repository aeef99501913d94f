from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from triage.jobs.sweeper import worker_is_alive


def healthz(request: HttpRequest) -> JsonResponse:
    try:
        return JsonResponse({"database": True, "worker": worker_is_alive()})
    except DatabaseError:
        return JsonResponse({"database": False, "worker": None}, status=503)
