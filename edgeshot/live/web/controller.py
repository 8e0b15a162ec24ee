"""Watches a source for the web page, and carries out what the page asks of it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from edgeshot.errors import EdgeshotError, InputError, MediaError, NoMotionError
from edgeshot.images.watcher import PictureWatcher
from edgeshot.live.last_reading import UNNAMED, Camera
from edgeshot.live.sources.address import Address
from edgeshot.live.sources.camera import SourceUpdate
from edgeshot.live.sources.opening import is_file, open_source, replay
from edgeshot.live.sources.recording import Recording, as_jpeg
from edgeshot.live.watching import Monitor
from edgeshot.live.web import lessons, pictures
from edgeshot.live.web.boxes import Boxes
from edgeshot.live.web.editor import Editor, NeedsConfirmationError, can_grow
from edgeshot.live.web.history import OnTurn, asking_tab
from edgeshot.live.web.jobs import JOBS, job_of
from edgeshot.live.web.journal import MAX_EVENTS, Journal, RecentFootage, folder_beside, footage_of
from edgeshot.live.web.lessons import NothingToIgnoreError, Shown
from edgeshot.live.web.listener import Listener
from edgeshot.live.web.questions import Questions
from edgeshot.live.web.readings import Readings
from edgeshot.live.web.sights import sights_of
from edgeshot.live.web.takes import NO_PICTURES, Recorder
from edgeshot.meters.reader import MeterReader
from edgeshot.model.album import Example
from edgeshot.model.kind import has, kinds
from edgeshot.model.recognizer import Recognizer
from edgeshot.model.results import Event

PREVIEW_WIDTH, ZOOMED_WIDTH, PREVIEW_JPEG_QUALITY = 640, 1920, 80
IDLE_SECONDS = 0.1  # between checks of the model's file, once the source has ended
MAX_LISTED_EXAMPLES = 60  # of one class: the newest
Answer = str | dict[str, Any]  # a message, or else fields that include one


class PageController:
    """`run` has a thread to itself, and the server's threads call the other methods.

    `options` are the arguments with which a model is made, if `path` has none. `camera` is as for
    `Monitor`.
    """

    def __init__(
        self, path: Path, source: Address, options: dict[str, Any], camera: Camera = UNNAMED
    ) -> None:
        self.path, folder = path, folder_beside(path)
        self.journal, self.questions, self.readings = (
            Journal(folder),
            Questions(folder),
            Readings(folder),
        )
        self.editor = Editor(path, options, on_new=self._start_afresh)
        self.listener, self._footage = Listener(self.editor), RecentFootage()
        self.monitor = Monitor(path, camera=camera, allow_untaught=True)
        self._updates = replay(source) if is_file(source) else open_source(source)
        self._latest, self._recorder = SourceUpdate(0), Recorder()
        self._unconfirmed: tuple[object, Recording] | None = None  # a recording, by its take's id
        self._followed: Recognizer | None = None  # by the questions
        self._learning = threading.Lock()
        self._boxes = Boxes()
        self._described: tuple[Recognizer | None, Any, list[Example]] = None, None, []

    @property
    def model(self) -> Recognizer | None:
        """The model that is being watched."""
        return self.monitor.model

    def run(self, stop: threading.Event, on_event: Callable[[Event], object]) -> None:
        """Watch until `stop` is set. If the source ends first, the page says so and stays up."""
        loss = "the source has ended"
        try:
            for update in self._updates:
                if stop.is_set():
                    break
                self._process(update, on_event)
        except EdgeshotError as error:
            loss = str(error)
        while not stop.is_set():
            self._process(SourceUpdate(self._latest.time_ms, loss=loss), on_event)
            stop.wait(IDLE_SECONDS)
        for event in self.monitor.close(self._latest.time_ms):
            on_event(event)
        self.readings.save()
        with suppress(EdgeshotError):
            self.listener.stop()

    # Showing

    def state(self) -> dict[str, Any]:
        """Return everything that the page shows except its pictures, ready to be sent as JSON."""
        monitor = self.monitor
        facts, examples = self._facts()
        self._recorder.hear_from(asking_tab.get())
        signature = self.path.stat() if self.path.exists() else None
        return sights_of(monitor) | {
            "name": self.path.name,
            "model": None if monitor.trouble else facts,
            "kinds": [kind.as_json() for kind in kinds().values()],
            "jobs": {name: job._asdict() for name, job in JOBS.items()},
            "trouble": monitor.trouble and ("unreadable" if signature else "gone"),
            "file_bytes": signature.st_size if signature else 0,
            "newest_example": examples[-1].id if examples else 0,
            "loss": monitor.loss,
            "has_picture": self._latest.frame is not None,
            "boxes": self._boxes.viewed(),
            "events": self.journal.entries,
            "is_learning": self._learning.locked(),
            "undo": self.editor.history.offer,
            "questions": self.questions.kept.entries,
            "were_right": self.questions.were_right,
            "listening": self.listener.state(),
            "broker": monitor.broker_state(),
        }

    def picture(self, is_zoomed: bool = False) -> bytes | None:
        """Return the newest frame as a JPEG, or None if there has been none."""
        frame, width = self._latest.frame, ZOOMED_WIDTH if is_zoomed else PREVIEW_WIDTH
        return as_jpeg(frame.shown(), width, PREVIEW_JPEG_QUALITY) if frame else None

    def subject(self) -> bytes | None:
        """Return what a model of pictures makes out in the newest frame, as a PNG."""
        frame, watcher = self._latest.frame, next(iter(self.monitor.watchers), None)
        if not frame or not isinstance(watcher, PictureWatcher):
            return None
        model: Any = watcher.model
        return pictures.as_png(model.explain(frame.shown()).picture)

    def examples(self, label: str | None) -> list[dict[str, Any]]:
        own = [each for each in self._facts()[1] if each.label == label]
        return [each.as_json() for each in own[-MAX_LISTED_EXAMPLES:]]

    def example_picture(self, example_id: int) -> bytes | None:
        return next((pictures.of_example(e) for e in self._facts()[1] if e.id == example_id), None)

    def question_picture(self, question: str) -> bytes:
        kept = self.questions.kept
        return pictures.of_question(kept.footage(question), kept.entry(question))

    def graph(self) -> list[tuple[float, float]]:
        return self.readings.points((self._facts()[0] or {}).get("unit"))

    # Teaching

    def start(self) -> dict[str, str]:
        if self._learning.locked():
            raise InputError("It is still learning. Wait a moment.")
        if self.listener.is_listening:
            raise InputError("It is listening, and would take that for daily life. Stop it first.")
        self._require_pictures()
        return {
            "take": self._recorder.start(self._latest, asking_tab.get()),
            "message": "Recording…",
        }

    def cancel(self, take: str) -> str:
        self._recorder.end(take)
        return "Nothing was recorded."

    def finish(
        self,
        take: str,
        seconds: float,
        label: str | None,
        region: str | None = None,
        box: Any = None,
        confirmed: bool = False,
    ) -> Answer:
        """Learn a take: as this class, or with no label as background."""
        waiting, self._unconfirmed = self._unconfirmed, None
        recording = waiting[1] if waiting and waiting[0] == take else self._finished(take, seconds)
        try:
            return self._learn(Shown(recording, region, box), label, confirmed)
        except NeedsConfirmationError:
            self._unconfirmed = take, recording
            raise

    def correct(self, event: str, label: str | None, confirmed: bool = False) -> Answer:
        """The same for what was seen at an event, which is back in the list if that is undone."""
        return self._learn(
            _seen_at(self.journal, event), label, confirmed, partial(_turn, self.journal, event)
        )

    def answer(self, question: str, label: str | None, confirmed: bool = False) -> Answer:
        """The same for a question. It counts whether the model's guess was right."""
        questions, before = self.questions, self.questions.were_right
        after = [*before, questions.kept.entry(question)["guess"] == label]

        def on_turn(is_undone: bool) -> None:
            _turn(questions.kept, question, is_undone)
            questions.tally(before if is_undone else after)

        if label is not None or job_of(self.model) != "defect":  # which learns only from good ones
            with suppress(NothingToIgnoreError, NoMotionError):
                return self._learn(_seen_at(questions.kept, question), label, confirmed, on_turn)
        on_turn(False)
        return "Noted. There was nothing in it to learn."

    def skip(self, question: str) -> str:
        self.questions.kept.drop(self.questions.kept.entry(question)["id"])
        return ""

    def clear_events(self) -> str:
        self.journal.drop()
        self.questions.kept.drop()
        self.readings.erase()
        return "Erased the events, the questions and all that was seen."

    def find_meter(self) -> Answer:
        """Propose marks for the picture on show, and change nothing."""
        photo = self._require_pictures().shown()
        try:
            marks = MeterReader(photo).marks
        except InputError:
            raise InputError(
                "It cannot find the digits. Tap the first one, and then the last."
            ) from None
        return {"marks": marks, "message": ""}

    def mark_meter(self, row: Any, scale: Any, dials: Any = (), confirmed: bool = False) -> str:
        photo = self._require_pictures().shown()
        with self._learning:
            return self.editor.mark_meter(photo, row, dials, scale, confirmed)

    def _learn(self, shown: Shown, label: str | None, confirmed: bool, *on_turn: OnTurn) -> Answer:
        if not isinstance(shown.region, str | None):
            raise InputError("A region's name is text.")
        with self._learning:
            if label is None:
                return lessons.ignore(self.editor, shown, confirmed, *on_turn)
            return lessons.learn(self.editor, shown, label, *on_turn)

    def _start_afresh(self) -> None:
        self.clear_events()
        self.questions.tally([])

    def _finished(self, take: str, seconds: float) -> Recording:
        frame = self._latest.frame
        recording = self._recorder.finish(take, seconds, bool(frame and frame.origin.is_stills))
        self._require_pictures()
        return recording

    def _require_pictures(self) -> Any:
        if self.monitor.loss or not self._latest.frame:
            raise MediaError(NO_PICTURES)
        return self._latest.frame

    def _facts(self) -> tuple[Any, list[Example]]:
        """The model's description and its examples, which are worked out once for each model."""
        if (model := self.model) and model is not self._described[0]:
            facts = model.describe() | {"can_grow": can_grow(model), "job": job_of(model)}
            facts["marks"] = getattr(model, "marks", None)
            if getattr(model, "has_network", False):
                facts["noisy"] = [each for each in model.labels if model.is_noisy(each)]  # type: ignore[attr-defined]
            self._described = model, facts, model.examples()
        return self._described[1:]

    def _process(self, update: SourceUpdate, on_event: Callable[[Event], object]) -> None:
        if update.frame is not None:
            self._latest = update
            self._recorder.add(update)
        events = self.monitor.process(update)
        for event in events:
            on_event(event)
        model, is_clip = self.model, has(self.model, "clips")
        if is_clip:
            self._footage.add(update)
        self.listener.add(update)
        self._boxes.follow(model, self.monitor.watchers, update)
        for event in [each for each in events if each.event != "end"][-MAX_EVENTS:]:
            self._note(event, is_clip)
        if (
            model
            and self.monitor.watchers
            and has(model, "classes")
            and not self._recorder.is_recording
        ):
            if model is not self._followed:
                self._followed = model
                self.questions.follow(model)
            if is_clip:
                self.questions.consider_moment(
                    self.monitor.watchers[0].scores, self._footage.frames, update.time_ms
                )
            else:
                self.questions.consider_picture(self.monitor.by_region, update)

    def _note(self, event: Event, is_clip: bool) -> None:
        facts, frame = event.as_json(), self._latest.frame
        if event.event == "reading":
            model: Any = self.model
            reading = self.monitor.watchers[0].reading  # type: ignore[attr-defined]
            facts["shown"] = model.scale.shown(event.label, reading.decimals)
            last = next((each for each in self.journal.entries if each["event"] == "reading"), {})
            if last.get("shown") == facts["shown"]:
                return  # a model that is loaded again gives its first reading again
        if event.label is None or not frame:
            self.journal.keep(facts)
        else:
            pixels = frame.shown()
            self.journal.keep(
                facts, self._footage.frames if is_clip else footage_of(pixels), pixels
            )
        if event.value is not None:
            self.readings.add(event.value, model.scale.unit)


def _seen_at(journal: Journal, entry_id: str) -> Shown:
    entry = journal.entry(entry_id)
    return Shown(journal.recording(entry_id), entry.get("region"), entry.get("box"))


def _turn(journal: Journal, entry_id: str, is_undone: bool) -> None:
    (journal.put_back if is_undone else journal.set_aside)(entry_id)
