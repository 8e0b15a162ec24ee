"""`edgeshot demo`: enroll and recognise both kinds, with nothing downloaded or written."""

from __future__ import annotations

from itertools import chain

import edgeshot
from edgeshot.cli.inspect import say_fit
from edgeshot.cli.output import say
from edgeshot.cli.recognise import say_evaluation

MOVES = ("walk", "run", "wave", "jack", "bend")
OTHER_FIGURES = 4
MARKS = ("tick", "cross", "ring", "arrow")
OTHER_MARKS = 10
BOARD = "stm32f411"


def demo() -> None:
    """Enroll and recognise synthetic clips and pictures, and show the budget."""
    _actions()
    say()
    _pictures()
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
    say_fit(model.simulate(chain(*clips.values()), BOARD), model.kind)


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
