"""The API root. Every route names its project by a bearer token."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError
from ninja.parser import Parser

from evals.errors import Refused
from triage.importers.api import router as events
from triage.jobs.outages import outage_behind
from triage.privacy.api import router as privacy
from triage.replay.api import router as replay
from triage.reports.api import router as reports
from triage.review.api import router as review


class Utf8Parser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return json.loads(request.body.decode("utf-8-sig"))


api = NinjaAPI(title="badcase", version="1", urls_namespace="api", docs_url=None, parser=Utf8Parser())
api.add_router("", events)
api.add_router("", review)
api.add_router("", replay)
api.add_router("", reports)
api.add_router("", privacy)


@api.exception_handler(Refused)
def refused(request: HttpRequest, error: Refused) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=error.status)


@api.exception_handler(HttpError)
def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    is_not_utf8 = isinstance(error.__cause__, UnicodeDecodeError)
    detail = "The body is not valid UTF-8. Send it as UTF-8." if is_not_utf8 else str(error)
    return api.create_response(request, {"detail": detail}, status=error.status_code)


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
