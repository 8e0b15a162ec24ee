"""The web page's server."""

from __future__ import annotations

import inspect
import json
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from edgeshot import store
from edgeshot.errors import EdgeshotError, InputError, missing_extra
from edgeshot.live.web.controller import NeedsConfirmationError, PageController

try:
    import uvicorn
    from starlette.applications import Starlette
    from starlette.concurrency import run_in_threadpool
    from starlette.middleware import Middleware
    from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
    from starlette.requests import Request
    from starlette.responses import Response
    from starlette.routing import Mount, Route
    from starlette.staticfiles import StaticFiles

    from edgeshot.live.web import guard
except ImportError:
    raise missing_extra("serve", "web") from None

PAGE = Path(__file__).with_name("page")
MAX_BODY_BYTES = 8192
TOKEN_BYTES = 16  # of randomness
SHUTDOWN_SECONDS = 5  # given to open requests when the server stops


def application(controller: PageController, token: str | None) -> Starlette:
    """Return the ASGI application: the page's files, its API, the preview and the model."""
    actions: dict[str, Callable[..., str]] = {
        "create": controller.create,
        "start": controller.start_recording,
        "finish": controller.finish_recording,
        "cancel": controller.cancel_recording,
        "forget": controller.forget,
        "crop": controller.move_crop,
    }

    async def guarded(request: Request, call_next: RequestResponseEndpoint) -> Response:
        try:
            response = guard.intercept(request, token) or await call_next(request)
        except EdgeshotError as error:
            status = 409 if isinstance(error, NeedsConfirmationError) else 400
            response = _json({"message": str(error)}, status)
        response.headers.update(guard.HEADERS)
        return response

    async def act(request: Request) -> Response:
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            raise InputError(f"a request must state its length, of at most {MAX_BODY_BYTES} bytes")
        try:
            action, arguments = actions[request.path_params["action"]], await request.json()
            inspect.signature(action).bind(**arguments)
        except (KeyError, ValueError, TypeError, RecursionError):
            raise InputError("no such action, or not with these arguments") from None
        return _json({"message": await run_in_threadpool(action, **arguments)})

    def picture(request: Request) -> Response:
        jpeg = controller.picture()
        return Response(jpeg, 200 if jpeg else 204, media_type="image/jpeg")

    def download(request: Request) -> Response:
        name = quote(controller.path.name, safe="", errors="replace")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return Response(store.read(controller.path), 200, headers, "application/octet-stream")

    routes = [
        Route("/api/state", lambda request: _json(controller.state())),
        Route("/api/{action}", act, methods=["POST"]),
        Route("/picture.jpg", picture),
        Route("/model", download),
        Mount("/", StaticFiles(directory=PAGE, html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guarded)])


@contextmanager
def serving(controller: PageController, host: str, port: int) -> Iterator[str]:
    """Serve the page on a thread for as long as the block lasts, and yield the link to open."""
    token = os.environ.get("EDGESHOT_TOKEN") or None
    if not guard.is_loopback(host):
        token = token or secrets.token_urlsafe(TOKEN_BYTES)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host} port {port}: {error}") from None
    # No access log: it would hold the token.
    config = uvicorn.Config(
        application(controller, token),
        log_level="error",
        access_log=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield _link(host, listener.getsockname()[1], token)
    finally:
        server.should_exit = True
        thread.join()


def _link(host: str, port: int, token: str | None) -> str:
    """Return the page's URL, with this machine's name in place of a wildcard address."""
    if host in ("0.0.0.0", "::", ""):
        host = socket.gethostname()
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}/" + (f"?token={quote(token)}" if token else "")


def _json(record: object, status: int = 200) -> Response:
    """Return `record` as ASCII JSON, since a label from a file's name may not be valid Unicode."""
    return Response(json.dumps(record), status, media_type="application/json")
