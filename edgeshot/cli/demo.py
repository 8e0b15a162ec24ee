"""`edgeshot demo`: the whole story, with nothing downloaded and nothing written."""

from __future__ import annotations

from itertools import chain

import edgeshot
from edgeshot.cli.inspect import say_fit
from edgeshot.cli.output import say, tell
from edgeshot.cli.recognise import say_evaluation

MOVES = ("walk", "run", "wave", "jack", "bend")
OTHER_FIGURES = 4
BOARD = "stm32f411"


def demo() -> None:
    """Enroll and recognise synthetic clips, and show the budget."""
    from edgeshot.media.figures import render

    say(f"These clips are synthetic: drawn figures. The model is sized for an {BOARD}.")
    tell("(The first run compiles the kernels, which takes a while. Later runs reuse them.)")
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
    say()
    say("Now with your own: edgeshot enroll room.edgeshot wave wave.mp4")
