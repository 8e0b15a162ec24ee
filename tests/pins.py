"""Every figure that tests/test_pins.py holds still. `python -m tests.pins` prints them as JSON.

The clips are stored, not drawn, so that no library's version can move a pixel.
"""

import json
import zlib
from functools import cache
from pathlib import Path

import numpy as np

import edgeshot
from edgeshot.actions.recipe import WHOLE_FRAME, Recipe
from tests.support import mirrored, stream_of

FIXTURES = Path(__file__).with_name("fixtures")
RECIPES = {
    "network": {},
    "movers": {"recipe": Recipe(lookback=0)},
    "whole frame": {"recipe": WHOLE_FRAME},
    "stm32f411": {"budget": "stm32f411"},
    "paper": {"recipe": "paper"},
}


@cache
def clips():
    with np.load(FIXTURES / "clips.npz") as stored:
        return {name: edgeshot.Clip(frames, fps=12.5) for name, frames in stored.items()}


def scores(model):
    """For each clip, each class's score in 65,535ths, and the label."""
    shown = clips() | {"walk, mirrored": mirrored(clips()["walk"])}
    results = zip(shown, model.predict_many(shown.values()), strict=True)
    return {
        name: [*(round(65535 * score) for score in result.scores.values()), result.label]
        for name, result in results
    }


def taught(options):
    """What a new model learns and answers, through each kernel."""
    model = edgeshot.ActionRecognizer(seed=3, **options)
    model.enroll("walk", clips()["walk"])
    model.enroll("wave", clips()["wave"], clips()["jack"])
    model.enroll("back", mirrored(clips()["run"]))
    found = {"dictionary": zlib.crc32(model.dictionary()), "scores": scores(model)}
    if model.recipe_name == "default":
        events = edgeshot.watch(model, stream_of(*clips().values()))
        found["events"] = [[e.event, e.label, round(65535 * e.score), e.time] for e in events]
        model.calibrate(clips()["run"])
    model.forget("back")
    return found | {"afterwards": scores(model)}


def opened(name):
    return scores(edgeshot.load(FIXTURES / name))


def imported(name):
    exported = edgeshot.load(FIXTURES / name.replace(".blob", ".edgeshot"))
    return scores(edgeshot.from_blob(exported, (FIXTURES / name).read_bytes()))


def measured(name):
    """`name` is a recipe's, a model file's or a blob's."""
    if name in RECIPES:
        return taught(RECIPES[name])
    return imported(name) if name.endswith(".blob") else opened(name)


if __name__ == "__main__":
    files = sorted(path.name for path in FIXTURES.glob("actions*"))
    print(json.dumps({name: measured(name) for name in [*RECIPES, *files]}))
