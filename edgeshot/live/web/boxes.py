"""The movers' boxes that the page draws, which it also has before the first class is taught."""

from __future__ import annotations

import time
from concurrent.futures import Future
from threading import Thread
from typing import Any

from edgeshot.actions.learner import Box
from edgeshot.actions.recipe import Recipe
from edgeshot.actions.recognizer import ActionRecognizer
from edgeshot.actions.watcher import ActionWatcher
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.model.kind import has

VIEWER_SECONDS = 2.0  # boxes are worked out only so long after a page last asked
BOX_MS = 300  # a box stays on show for this long


class Boxes:
    def __init__(self) -> None:
        self._boxes: list[Box] = []
        self._viewed = self._found_ms = 0.0
        self._untaught: ActionRecognizer | None = None
        self._finder: Future[ActionWatcher] = Future()

    def viewed(self) -> list[Box]:
        self._viewed = time.monotonic()
        return self._boxes

    def follow(self, model: Any, watchers: list[Any], update: SourceUpdate) -> None:
        """Call this after the model's watchers have seen `update`."""
        is_viewed = time.monotonic() - self._viewed < VIEWER_SECONDS
        if not (is_viewed and has(model, "movers")):
            watchers = []
        elif not watchers and update.frame and (finder := self._finder_of(model)):
            finder.push(update.frame, update.time_ms)
            watchers = [finder]
        boxes = [box for watcher in watchers for box in watcher.boxes()]
        if boxes or update.time_ms - self._found_ms > BOX_MS:
            self._boxes, self._found_ms = boxes, update.time_ms

    def _finder_of(self, model: ActionRecognizer) -> ActionWatcher | None:
        """It is made on another thread, since the first one compiles for up to a minute."""
        if model is not self._untaught and isinstance(model.recipe, Recipe):
            self._untaught, self._finder = model, (made := Future[ActionWatcher]())
            Thread(target=lambda: made.set_result(model.mover_finder()), daemon=True).start()
        return self._finder.result() if self._finder.done() else None
