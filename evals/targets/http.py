"""A target over HTTP: each operation is `POST {url}/{operation}` with JSON."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from evals.errors import TargetError
from evals.targets.masking import masked
from evals.targets.protocol import NoReply

_BACKOFF_SECONDS = (0.1, 0.3, 0.9)
_LONGEST_WAIT_SECONDS = 60
_NOT_TAKEN = {429, 503}
# Sent twice, these could store everything twice. They are retried only when the target cannot have acted.
_UNSAFE_TO_REPEAT = {"seed", "ingest"}
_EXCERPT = 200


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: dict[str, Any] | None = None
    query: Mapping[str, str] | None = None
    is_repeatable: bool = True
    may_be_absent: bool = False  # A 404 is then a null reply.


class _TryAgain(TargetError):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class HttpTransport:
    default_concurrency = 4

    def __init__(
        self, url: str, *, timeout: float, token: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise TargetError(f"The target's URL is not valid: {error}") from error
        self._timeout = timeout
        self._secrets = [secret for secret in (token, self._url.password) if secret]
        self._client = httpx.Client(
            timeout=timeout,
            headers={"Authorization": f"Bearer {token}"} if token else headers,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
        )

    def call(self, operation: str, request: dict[str, Any]) -> Any:
        is_repeatable = operation not in _UNSAFE_TO_REPEAT
        return self.send(Request("POST", operation, request, is_repeatable=is_repeatable))

    def send(self, request: Request) -> Any:
        backoffs = iter(_BACKOFF_SECONDS)
        while True:
            try:
                return self._attempt(request)
            except _TryAgain as failure:
                if (backoff := next(backoffs, None)) is None:
                    raise TargetError(f"{failure} (tried {len(_BACKOFF_SECONDS) + 1} times)") from failure
                wait = failure.wait or backoff
                if wait > _LONGEST_WAIT_SECONDS:
                    raise TargetError(f"{failure} (it asks us to wait {wait:.0f} s)") from failure
                time.sleep(wait)

    def close(self) -> None:
        self._client.close()

    def _attempt(self, request: Request) -> Any:
        operation, repeatable = request.path, request.is_repeatable
        try:
            response, body = self._exchange(request)
        except httpx.TimeoutException as error:
            raise NoReply(f"{operation}: no reply within {self._timeout:g} s") from error
        except httpx.ConnectError as error:
            raise _TryAgain(f"{operation}: cannot connect to {self._url.netloc.decode()}: {error}") from error
        except httpx.HTTPError as error:
            kind = _TryAgain if repeatable else TargetError
            raise kind(masked(f"{operation}: the connection failed: {error}", self._secrets)) from error
        if request.may_be_absent and response.status_code == httpx.codes.NOT_FOUND:
            return None
        if not response.is_success:
            excerpt = " ".join(masked(body.decode(errors="replace"), self._secrets).split())[:_EXCERPT]
            reason = f"{operation}: HTTP {response.status_code} {excerpt}".strip()
            if response.status_code in _NOT_TAKEN or (response.is_server_error and repeatable):
                raise _TryAgain(reason, retry_after(response.headers.get("Retry-After", "")))
            raise TargetError(reason)
        try:
            return json.loads(body) if body.strip() else {}
        except ValueError as error:
            raise TargetError(f"{operation}: the reply is not JSON") from error

    def _exchange(self, request: Request) -> tuple[httpx.Response, bytes]:
        """httpx times each read, so a reply that trickles in needs a deadline of its own."""
        deadline = time.monotonic() + self._timeout
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{request.path}")
        body = bytearray()
        with self._client.stream(request.method, url, json=request.body, params=request.query) as response:
            for chunk in response.iter_bytes():
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the reply took too long")
                body += chunk
        return response, bytes(body)


def retry_after(header: str) -> float | None:
    """Seconds to wait, from either form of the header."""
    try:
        return max(0.0, float(header))
    except ValueError:
        pass
    try:
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
