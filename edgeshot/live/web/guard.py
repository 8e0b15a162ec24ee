"""Who may use the web page: no other site, and nobody without the token if it has one."""

from __future__ import annotations

import hmac
import ipaddress

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def intercept(request: Request, token: str | None) -> Response | None:
    """The answer that a request gets in place of what it asked for, if any."""
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    # Without a token, a foreign name that resolves to this machine would let its site in.
    if not token and not is_loopback(name):
        return PlainTextResponse("Open this page as localhost.", 403)
    origin = request.headers.get("origin")
    foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    opening = request.method == "GET" and request.scope["path"] == "/"
    if (origin and origin.partition("://")[2] != host) or (foreign and not opening):
        return PlainTextResponse("Requests from other sites are refused.", 403)
    if not token:
        return None

    cookie = f"edgeshot_{request.scope['server'][1]}"  # cookies do not tell ports apart
    in_link = _matches(request.query_params.get("token"), token)
    if in_link and opening:  # move it from the address bar to a cookie
        response = RedirectResponse("/", 303)
        response.set_cookie(cookie, token, httponly=True, samesite="lax")
        return response
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    if in_link or _matches(bearer, token) or _matches(request.cookies.get(cookie), token):
        return None
    return PlainTextResponse("Open the link that `edgeshot serve` printed: it has the token.", 401)


def _matches(given: str | None, token: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), token.encode())
