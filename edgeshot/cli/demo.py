"""`edgeshot demo`: enroll and recognise every kind, with nothing downloaded or written."""

from __future__ import annotations

from itertools import chain

import edgeshot
from edgeshot.cli.output import say
from edgeshot.cli.recognise import say_evaluation
from edgeshot.cli.simulate import say_fit

MOVES = ("walk", "run", "wave", "jack", "bend")
OTHER_FIGURES = 4
MARKS = ("tick", "cross", "ring", "arrow")
OTHER_MARKS = 10
METER_COUNTS = 204_171, 204_196.5, 204_199.6, 204_203  # the last drum may be between two
METER_DEGREES = 12
BOARD = "stm32f411"


def demo() -> None:
    """Recognise synthetic clips and pictures, show the budget, and read a drawn meter."""
    _actions()
    say()
    _pictures()
    say()
    _meter()
    say()
    say("Now with your own: edgeshot enroll room.edgeshot wave wave.mp4")


def _actions() -> None:
    from edgeshot.synthetic.figures import render

    say(f"ACTIONS. The clips are synthetic: drawn figures. The model is sized for an {BOARD}.")
    say()
    model = edgeshot.ActionRecognizer(budget=BOARD)
    for seed, move in enumerate(MOVES):
        model.enroll(move, render(move, seed))
        say(f"Enrolled one clip of {move}.")

    say()
    say(f"Recognising {OTHER_FIGURES} other figures doing each:")
    say()
    clips = {
        move: [render(move, 100 * (index + 1) + figure) for figure in range(OTHER_FIGURES)]
        for index, move in enumerate(MOVES)
    }
    say_evaluation(edgeshot.evaluate(model, clips))
    say()
    say_fit(model.simulate(chain(*clips.values()), BOARD))


def _pictures() -> None:
    from edgeshot.synthetic.marks import draw

    say("PICTURES. These are synthetic too: wobbly marks, in any ink and place.")
    say()
    model = edgeshot.ImageRecognizer()
    model.enroll_many({mark: [draw(mark)] for mark in MARKS})
    say(f"Enrolled one picture each of {', '.join(MARKS)}. Now {OTHER_MARKS} others of each:")
    say()
    others = {
        mark: [draw(mark, 1 + seed) for seed in range(OTHER_MARKS)] for mark in (*MARKS, "star")
    }
    say_evaluation(edgeshot.evaluate(model, others))


def _meter() -> None:
    from edgeshot.synthetic.meters import drums, marks

    say("A METER. It is drawn, and tilted. The first and last digit are marked on one photo.")
    say()
    first = drums(METER_COUNTS[0], degrees=METER_DEGREES)
    reader = edgeshot.MeterReader(first, marks(6, METER_DEGREES), digits=6)
    for nudge, count in enumerate(METER_COUNTS):
        photo = drums(count, degrees=METER_DEGREES, shift=4 * nudge)
        answer = reader.predict(photo).in_words()
        say(f"Drums at {count:8.1f}, camera nudged by {4 * nudge:2} pixels: {answer}")
