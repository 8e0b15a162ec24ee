"""Listening to the room for as long as the user likes, beside the watching."""

from __future__ import annotations

import contextvars
import queue
import threading
import time
from collections.abc import Iterator
from typing import Any

from edgeshot.errors import EdgeshotError, InputError
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.recording import Listening
from edgeshot.live.web.editor import Editor, as_sentence
from edgeshot.model import loading

SAVED_SECONDS = 3600  # what it has heard is saved this often, so that a power cut loses little
MOST_WAITING = 25  # frames; if it falls further behind, it misses some


class Listener:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._waiting: queue.Queue[SourceUpdate | None] | None = None  # while it listens
        self._thread, self._lock = threading.Thread(), threading.Lock()
        self._began = 0.0
        self._trouble: str | None = None  # that ended it

    @property
    def is_listening(self) -> bool:
        return self._thread.is_alive()

    def state(self) -> dict[str, Any]:
        seconds = round(time.monotonic() - self._began) if self.is_listening else None
        return {"seconds": seconds, "trouble": self._trouble}

    def start(self) -> str:
        model: Any = loading.load(self._editor.path)
        if not getattr(model, "has_network", False) or not model.labels:
            raise InputError("Teach it a gesture first.")
        with self._lock:
            if not self.is_listening:
                self._waiting, self._began, self._trouble = queue.Queue(), time.monotonic(), None
                listen = contextvars.copy_context().run  # so that the asking tab can undo it
                self._thread = threading.Thread(target=listen, args=(self._listen, self._waiting))
                self._thread.start()
        return "It is listening, even if you close this page. Live as usual, with no gestures."

    def stop(self) -> str:
        """Returns once what it heard has been saved."""
        with self._lock:
            waiting, self._waiting = self._waiting, None
            if waiting and self.is_listening:
                waiting.put(None)
                self._thread.join()
        if self._trouble:
            raise InputError(self._trouble)
        return "It has stopped listening, and has set each gesture's threshold."

    def add(self, update: SourceUpdate) -> None:
        waiting = self._waiting
        if waiting and update.frame and self.is_listening and waiting.qsize() < MOST_WAITING:
            waiting.put(update)

    def _listen(self, waiting: queue.Queue[SourceUpdate | None]) -> None:
        is_over = False

        def updates() -> Iterator[SourceUpdate]:
            nonlocal is_over
            yield from iter(waiting.get, None)
            is_over = True

        try:
            while not is_over:
                model: Any = loading.load(self._editor.path)
                if (heard := model.listen(Listening(updates(), SAVED_SECONDS))).ms:
                    self._editor.keep_heard(heard)
        except EdgeshotError as error:
            self._trouble = as_sentence(str(error))
