"""The web page's server."""

from __future__ import annotations

import inspect
import json
import os
import secrets
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

from edgeshot.errors import EdgeshotError, InputError, missing_extra
from edgeshot.live.web.controller import PageController
from edgeshot.live.web.editor import NeedsConfirmationError, NeedsRoomError, as_sentence
from edgeshot.live.web.history import asking_tab
from edgeshot.live.web.link import links_to
from edgeshot.meters.units import MEASURES
from edgeshot.store.atomic import reporting

try:
    import segno
    import uvicorn
    from starlette.applications import Starlette
    from starlette.concurrency import run_in_threadpool
    from starlette.middleware import Middleware
    from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
    from starlette.requests import Request
    from starlette.responses import Response, StreamingResponse
    from starlette.routing import Mount, Route
    from starlette.staticfiles import StaticFiles

    from edgeshot.live.web import guard
except ImportError:
    raise missing_extra("serve", "web") from None

PAGE = Path(__file__).with_name("page")
MAX_BODY_BYTES = 1 << 18  # enough for the most regions, with long names
DOWNLOAD_PIECE_BYTES = 1 << 16
TOKEN_BYTES = 16  # of randomness
SHUTDOWN_SECONDS = 5  # given to open requests when the server stops


def application(controller: PageController, token: str | None) -> Starlette:
    """Return the ASGI application: the page's files, its API, the preview and the model."""
    editor = controller.editor
    under_way: list[str | None] = []  # by which a page tells a slow request from a lost one
    actions: dict[str, Callable[..., Any]] = {
        "start": controller.start,
        "finish": controller.finish,
        "cancel": controller.cancel,
        "correct": controller.correct,
        "answer": controller.answer,
        "skip": controller.skip,
        "listen": controller.listener.start,
        "heard": controller.listener.stop,
        "wake": editor.set_wake,
        "find": controller.find_meter,
        "clear": controller.clear_events,
        "meter": controller.mark_meter,
        "create": editor.create,
        "undo": editor.undo,
        "room": editor.make_room,
        "sensitivity": editor.set_sensitivity,
        "remove": editor.remove,
        "forget": editor.forget,
        "rename": editor.rename,
        "crop": editor.move_crop,
        "regions": editor.move_regions,
    }

    async def guarded(request: Request, call_next: RequestResponseEndpoint) -> Response:
        asking_tab.set(request.headers.get("x-edgeshot"))
        try:
            response = guard.intercept(request, token) or await call_next(request)
        except EdgeshotError as error:
            status = 409 if isinstance(error, NeedsConfirmationError) else 400
            can_grow = isinstance(error, NeedsRoomError) and error.can_grow
            response = _json({"message": as_sentence(str(error)), "can_grow": can_grow}, status)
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
        under_way.append(name := request.query_params.get("id"))
        try:
            answer = await run_in_threadpool(action, **arguments)
        finally:
            under_way.remove(name)
        return _json(answer if isinstance(answer, dict) else {"message": answer})

    def image(path: str, find: Callable[[Request], bytes | None]) -> Route:
        def answer(request: Request) -> Response:
            data = find(request)
            sort = f"image/{Path(path).suffix[1:].replace('jpg', 'jpeg')}"
            return Response(data, 200 if data else 204, media_type=sort)

        return Route(path, answer)

    def download(request: Request) -> Response:
        """A piece at a time, from the file as it was when asked for."""
        with reporting(controller.path, "read"):
            file = controller.path.open("rb")
        name = quote(controller.path.name, safe="", errors="replace")
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        headers["Content-Length"] = str(os.fstat(file.fileno()).st_size)
        return StreamingResponse(_pieces_of(file), 200, headers, "application/octet-stream")

    routes = [
        Route(
            "/api/state", lambda request: _json(controller.state() | {"under_way": under_way[:]})
        ),
        Route("/api/graph", lambda request: _json(controller.graph())),
        Route("/api/examples", lambda r: _json(controller.examples(r.query_params.get("label")))),
        Route("/api/units", lambda request: _json({k: list(v) for k, v in MEASURES.items()})),
        Route("/api/{action}", act, methods=["POST"]),
        image("/picture.jpg", lambda r: controller.picture("zoomed" in r.query_params)),
        image("/subject.png", lambda r: controller.subject()),
        image("/examples/{id:int}.png", lambda r: controller.example_picture(r.path_params["id"])),
        image("/events/{id}.jpg", lambda r: controller.journal.thumbnail(r.path_params["id"])),
        image("/questions/{id}.webp", lambda r: controller.question_picture(r.path_params["id"])),
        Route("/model", download),
        Mount("/", StaticFiles(directory=PAGE, html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guarded)])


@contextmanager
def serving(controller: PageController, host: str, port: int) -> Iterator[list[str]]:
    """Serve the page on a thread for as long as the block lasts, and yield its links."""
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
        yield links_to(host, listener.getsockname()[1], token)
    finally:
        server.should_exit = True
        thread.join()


def draw_qr_code(link: str) -> None:
    """On stderr."""
    segno.make_qr(link).terminal(sys.stderr, compact=True)


def _pieces_of(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while piece := file.read(DOWNLOAD_PIECE_BYTES):
            yield piece


def _json(record: object, status: int = 200) -> Response:
    """Return `record` as ASCII JSON, since a label from a file's name may not be valid Unicode."""
    return Response(json.dumps(record), status, media_type="application/json")
