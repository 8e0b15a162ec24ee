"""Teaching a model what the page's camera saw, as a class or as background."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from edgeshot.errors import InputError
from edgeshot.live.sources.recording import Recording
from edgeshot.live.web.editor import (
    Editor,
    NeedsRoomError,
    as_sentence,
    ask,
    ids_in,
    no_more,
    spelt_as_in,
)
from edgeshot.live.web.history import OnTurn
from edgeshot.live.web.jobs import job_of
from edgeshot.live.web.obstacles import in_the_way
from edgeshot.model.kind import has

log = logging.getLogger("edgeshot")
BACKGROUND_PICTURES = 5
NO_ROOM_TO_IGNORE = "It has no room to ignore more. {} something from “What it ignores”."
NOTHING_TO_IGNORE = "Nothing was stored, since that gets no label now."


class Shown(NamedTuple):
    """What the camera saw, to be learnt from."""

    recording: Recording
    region: str | None = None  # that shows it
    box: Any = None  # around a thing


class NothingToIgnoreError(InputError):
    """What was to be ignored gets no label as it is."""


def learn(editor: Editor, shown: Shown, label: str, on_turn: OnTurn = no_more) -> dict[str, Any]:
    """The answer lists any background that is `in_the_way` of the label."""
    with editor.editing(f"teaching {label}", on_turn) as model, _remarks() as remarks:
        label = spelt_as_in(model.labels, label)
        examples = model.examples_in(
            shown.recording, **({"most": 1} if shown.box or job_of(model) == "defect" else {})
        )
        crop = model.regions.get(shown.region, next(iter(model.regions.values()), None))
        # A gesture always matches itself, so it is tried while it is still new to the model.
        is_tried_first = has(model, "clips") and label in model.labels
        obstacles = in_the_way(model, examples[0], label, crop) if is_tried_first else []
        if has(model, "clips"):
            spans: list[str] = []
            model.enroll_many(
                {label: examples},
                on_kept=lambda start, end: spans.append(f"seconds {start:.1f} to {end:.1f}"),
            )
            learnt = f"Learnt {label} from {spans[0]} of {shown.recording.seconds:.1f}."
        else:
            box = {"box": shown.box} if shown.box and job_of(model) == "thing" else {}
            model.enroll(label, examples, **_within(model, shown.region), **box)
            learnt = f"Learnt {label}."
        told = list(remarks)
        if has(model, "classes") and not obstacles:
            obstacles = in_the_way(model, examples[0], label, crop)
    if has(model, "classes") and (alike := model.confusable_with(label)):
        told.append(f"It is easily confused with {', '.join(alike)}.")
    if has(model, "clips") and model.is_noisy(label):
        told.append("It is much like daily life; a movement that repeats would be quieter.")
    return {"message": " ".join([learnt, *told]), "label": label, "in_the_way": obstacles}


def ignore(editor: Editor, shown: Shown, confirmed: bool, on_turn: OnTurn = no_more) -> str:
    """Learn background. It asks first if a class of pictures would be lost altogether."""
    with editor.editing("ignoring that", on_turn) as model:
        background, held = (
            model.examples_in(shown.recording, BACKGROUND_PICTURES),
            ids_in(model),
        )
        within = _within(model, shown.region)
        result = model.calibrate(background, **within) if within else model.ignore(background)
        if ids_in(model) <= held:
            raise (
                NeedsRoomError(NO_ROOM_TO_IGNORE, model)
                if result.labelled_after
                else NothingToIgnoreError(NOTHING_TO_IGNORE)
            )
        lost = [
            f"“{k}”" for k, kept in result.kept_before.items() if kept and not result.kept_after[k]
        ]
        if lost and not has(model, "clips"):
            ask(confirmed, f"It would stop recognising {' and '.join(lost)}.")
    return (
        "It kept that, but may still name it." if result.labelled_after else "It will ignore that."
    )


def _within(model: Any, region: str | None) -> dict[str, Any]:
    """The arguments that keep a change to one region."""
    return {"regions": [region]} if region and model.regions else {}


@contextmanager
def _remarks() -> Iterator[list[str]]:
    """Gives what this thread logs meanwhile, such as which seconds were kept, as sentences."""
    thread, remarks = threading.get_ident(), []

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            remarks.append(as_sentence(record.getMessage()))
        return True

    log.addFilter(collect)
    try:
        yield remarks
    finally:
        log.removeFilter(collect)
