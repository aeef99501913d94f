"""What load balancers and monitors ask."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evals.errors import Refused
from triage.jobs.vitals import Problem, vitals
from triage.projects.access import TokenAuth
from triage.projects.models import Role


@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """200 while events can be committed, so that a dead worker does not take the web process out too."""
    found = vitals()
    body = {
        "status": found.status,
        "database": Problem.DATABASE_DOWN not in found.problems,
        "worker": found.has_worker,
        "problems": [{"name": it.value, "text": f"{it.label}. {it.advice}"} for it in found.problems],
    }
    is_failing = found.status != "ok" if "strict" in request.GET else found.status == "down"
    return JsonResponse(body, status=503 if is_failing else 200)


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    try:
        token = TokenAuth(Role.VIEWER)(request)
    except Refused as refusal:
        return JsonResponse({"detail": str(refusal)}, status=refusal.status)
    if token is None:
        detail = "Send `Authorization: Bearer TOKEN`. Make one with: badcase token create --member NAME"
        return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
    # Every command loads the URLs, and would pay for prometheus_client.
    from triage.operations.metrics import CONTENT_TYPE, exposition

    return HttpResponse(exposition(token.project), content_type=CONTENT_TYPE)
