"""A target over HTTP: each operation is `POST {url}/{operation}` with JSON."""

import json
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from evals.errors import TargetError

_BACKOFF_SECONDS = (0.1, 0.3, 0.9)
_LONGEST_WAIT_SECONDS = 60
_NOT_TAKEN = {429, 503}
# Sent twice, these could store everything twice. They are retried only when the target cannot have acted.
_UNSAFE_TO_REPEAT = {"seed", "ingest"}
_EXCERPT = 200


class _TryAgain(TargetError):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class HttpTransport:
    default_concurrency = 4

    def __init__(self, url: str, *, timeout: float, token: str | None = None) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise TargetError(f"The target's URL is not valid: {error}") from error
        self._timeout = timeout
        self._secrets = [secret for secret in (token, self._url.password) if secret]
        self._client = httpx.Client(
            timeout=timeout,
            headers={"Authorization": f"Bearer {token}"} if token else None,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
        )

    def call(self, operation: str, request: dict[str, Any]) -> Any:
        backoffs = iter(_BACKOFF_SECONDS)
        while True:
            try:
                return self._post(operation, request)
            except _TryAgain as failure:
                if (backoff := next(backoffs, None)) is None:
                    raise TargetError(f"{failure} (tried {len(_BACKOFF_SECONDS) + 1} times)") from failure
                wait = failure.wait or backoff
                if wait > _LONGEST_WAIT_SECONDS:
                    raise TargetError(f"{failure} (it asks us to wait {wait:.0f} s)") from failure
                time.sleep(wait)

    def close(self) -> None:
        self._client.close()

    def _post(self, operation: str, request: dict[str, Any]) -> Any:
        repeatable = operation not in _UNSAFE_TO_REPEAT
        try:
            response, body = self._exchange(operation, request)
        except httpx.TimeoutException as error:
            raise TargetError(f"{operation}: no reply within {self._timeout:g} s") from error
        except httpx.ConnectError as error:
            raise _TryAgain(f"{operation}: cannot connect to {self._url.netloc.decode()}: {error}") from error
        except httpx.HTTPError as error:
            kind = _TryAgain if repeatable else TargetError
            raise kind(self._masked(f"{operation}: the connection failed: {error}")) from error
        if not response.is_success:
            excerpt = " ".join(self._masked(body.decode(errors="replace")).split())[:_EXCERPT]
            reason = f"{operation}: HTTP {response.status_code} {excerpt}".strip()
            if response.status_code in _NOT_TAKEN or (response.is_server_error and repeatable):
                raise _TryAgain(reason, retry_after(response.headers.get("Retry-After", "")))
            raise TargetError(reason)
        try:
            return json.loads(body) if body.strip() else {}
        except ValueError as error:
            raise TargetError(f"{operation}: the reply is not JSON") from error

    def _exchange(self, operation: str, request: dict[str, Any]) -> tuple[httpx.Response, bytes]:
        """httpx times each read, so a reply that trickles in needs a deadline of its own."""
        deadline = time.monotonic() + self._timeout
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{operation}")
        body = bytearray()
        with self._client.stream("POST", url, json=request) as response:
            for chunk in response.iter_bytes():
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the reply took too long")
                body += chunk
        return response, bytes(body)

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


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
