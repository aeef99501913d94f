"""The API root. Every route names its project by a bearer token."""

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError

from triage.importers.api import router as intake
from triage.jobs.outages import outage_behind
from triage.privacy.api import router as operations
from triage.projects.errors import Refused
from triage.replay.api import router as replay
from triage.reports.api import router as reports
from triage.review.api import router as review

api = NinjaAPI(title="badcase", version="1", urls_namespace="api", docs_url=None)
api.add_router("", intake)
api.add_router("", review)
api.add_router("", replay)
api.add_router("", reports)
api.add_router("", operations)


@api.exception_handler(Refused)
def refused(request: HttpRequest, error: Refused) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=error.status)


@api.exception_handler(AuthenticationError)
def unauthenticated(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    detail = "Send a valid token as `Authorization: Bearer TOKEN`. Make one with: badcase token create"
    response = api.create_response(request, {"detail": detail}, status=401)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(Exception)
def unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    if not (outage := outage_behind(error)):
        raise error
    detail = f"{outage} Send the same request again shortly."
    response = api.create_response(request, {"detail": detail}, status=503)
    response["Retry-After"] = "5"
    return response
