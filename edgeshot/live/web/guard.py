"""Keeps other sites out of the web page, and requires the token if the server has one."""

from __future__ import annotations

import hmac
import ipaddress
from urllib.parse import quote, unquote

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
PROXY_HEADERS = {"forwarded", "via", "x-forwarded-for", "x-real-ip"}


def is_loopback(host: str | None) -> bool:
    """Return whether `host` can be reached only from this machine."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def intercept(request: Request, token: str | None) -> Response | None:
    """Return None if the request may proceed, and otherwise the response to send instead.

    That is a refusal, or for a link with the token, a redirect that stores the token in a cookie.
    """
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    # This stops DNS rebinding, in which another site points its own name at this machine.
    if not token and not is_loopback(name):
        return PlainTextResponse("Open this page as localhost.", 403)
    # A proxy's visitors come from loopback too. nginx adds no header, but it speaks HTTP/1.0.
    is_proxied = request.scope["http_version"] == "1.0" or PROXY_HEADERS & set(request.headers)
    if is_proxied and not token:
        return PlainTextResponse("Behind a proxy, this page needs EDGESHOT_TOKEN to be set.", 403)
    origin = request.headers.get("origin")
    from_other_site = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_page_load = request.method == "GET" and request.scope["path"] == "/"
    # A proxy may change the host. Another site cannot read an answer, nor add a header of its own.
    is_harmless = request.method == "GET" or "x-edgeshot" in request.headers
    is_foreign = origin and origin.partition("://")[2] != host and not is_harmless
    if is_foreign or (from_other_site and not is_page_load):
        return PlainTextResponse("Requests from other sites are refused.", 403)
    if not token:
        return None

    cookie = f"edgeshot_{request.scope['server'][1]}"  # cookies do not tell ports apart
    in_link = _matches(request.query_params.get("token"), token)
    if in_link and is_page_load:  # move it from the address bar to a cookie
        response = RedirectResponse("./", 303)  # which keeps a proxy's prefix
        response.set_cookie(cookie, quote(token, safe=""), httponly=True, samesite="lax")
        return response
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    if (
        in_link
        or _matches(bearer, token)
        or _matches(unquote(request.cookies.get(cookie, "")), token)
    ):
        return None
    return PlainTextResponse("Open the link that `edgeshot serve` printed: it has the token.", 401)


def _matches(given: str | None, token: str) -> bool:
    """Compare in constant time, so that timing does not reveal the token."""
    return hmac.compare_digest((given or "").encode(errors="replace"), token.encode())
