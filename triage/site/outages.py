"""The page that a request gets while the database is down, busy or full."""

import logging
import sys

from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from triage.jobs.outages import outage_behind

logger = logging.getLogger(__name__)


class OutageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _page(request, outage) if (outage := outage_behind(error)) else None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        return _page(request, outage) if (outage := vars(request).get("outage")) else response


@receiver(got_request_exception)
def _note_outage(request: HttpRequest | None, **_: object) -> None:
    """Only this tells of an error in other middleware, such as the CSRF check's as it spools an upload."""
    if request is not None:
        vars(request)["outage"] = outage_behind(sys.exception())


def _page(request: HttpRequest, outage: str) -> HttpResponse:
    logger.warning("%s A page was answered with 503.", outage)
    # Rendered without the request, whose member and projects would need the database.
    page = render_to_string("503.html", {"outage": outage, "is_post": request.method == "POST"})
    return HttpResponse(page, status=503, headers={"Retry-After": "5", "Cache-Control": "no-store"})
