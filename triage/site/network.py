"""Reads the variables that say how the server and Redis are reached. A mistake in one stops every command."""

import re
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
_HOST = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)*|\[[0-9a-f:.]+\]")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_TLS_CHECKS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
_CERT_REQS = re.compile("required|optional|none|CERT_(REQUIRED|OPTIONAL|NONE)")


def public_url(text: str) -> str:
    """BADCASE_URL as a browser writes it in the Origin header, which the CSRF check compares it with."""
    if not text.strip():
        return ""
    try:
        parts = urlsplit(text.strip())
        host, port = host_of(text.strip()).encode("idna").decode(), parts.port
        has_more = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
        if parts.scheme in _DEFAULT_PORTS and _HOST.fullmatch(host) and not has_more:
            return f"{parts.scheme}://{host}" + (
                "" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}"
            )
    except ValueError:
        pass
    # The value is not quoted, since it may hold a password.
    raise ImproperlyConfigured(
        "BADCASE_URL takes http:// or https://, a host and perhaps a port, with no path or password. "
        "For example: https://badcase.example.com"
    )


def redis_url(text: str) -> str:
    """With rediss://, Celery checks no certificate unless the URL asks. It takes several, between `;`."""
    return ";".join(map(_verified, text.strip().split(";")))


def _verified(url: str) -> str:
    if not url.lower().startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = _TLS_CHECKS | dict(parse_qsl(query))
    if not _CERT_REQS.fullmatch(options["ssl_cert_reqs"]):
        raise ImproperlyConfigured(
            "In BADCASE_REDIS_URL, ssl_cert_reqs takes required, optional or none. "
            "Leave it out to have the certificate checked."
        )
    return f"{address}?{urlencode(options)}"


def host_of(url: str) -> str:
    host = (urlsplit(url).hostname or "").removesuffix(".")
    return f"[{host}]" if ":" in host else host


def allowed_hosts(url: str, others: str) -> list[str]:
    names = others.lower().replace(",", " ").split()
    if not all(map(_HOST.fullmatch, names)):
        raise ImproperlyConfigured(
            "BADCASE_OTHER_HOSTS takes host names with commas between, and no scheme, port or wildcard. "
            "For example: web,badcase.internal"
        )
    return [*LOOPBACK_HOSTS, *([host_of(url)] if url else []), *names]


def proxy_options(proxy: str, count: str) -> dict[str, Any]:
    """Waitress's keyword arguments. It drops the forwarded headers of any peer that these do not name."""
    proxy, count = proxy.strip(), count.strip() or "1"
    if not proxy:
        return {}
    try:
        peer = proxy if proxy == "*" else str(ip_address(proxy))
    except ValueError:
        raise ImproperlyConfigured(
            "BADCASE_TRUSTED_PROXY takes the one IP address that your proxy connects from, such as "
            "127.0.0.1, or * if nothing but the proxy can reach the port."
        ) from None
    if not re.fullmatch("[1-9]", count):
        raise ImproperlyConfigured("BADCASE_PROXY_COUNT takes how many proxies a request passes: 1 to 9.")
    return {
        "trusted_proxy": peer,
        "trusted_proxy_count": int(count),
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }
