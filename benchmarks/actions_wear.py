"""Whether classes decay while other examples are enrolled and forgotten around them."""

from __future__ import annotations

from itertools import cycle, islice

from benchmarks.data import decoded, folder
from benchmarks.harness import arguments, print_table, run_draws
from benchmarks.weizmann import Split, split, taught
from edgeshot import ActionRecognizer, Clip

PIECE_FRAMES = 75  # three seconds
# Rounds of enrolling and then forgetting, and the examples that each round enrolls.
SCHEDULES = ((5000, 1), (50, 90))


def kth_pieces() -> list[Clip]:
    """The start of each KTH clip, and its middle, where something moves."""
    clips = (decoded(path).frames for path in sorted(folder("kth").glob("*/*.avi")))
    starts = ((frames, start) for frames in clips for start in (0, len(frames) // 2))
    pieces = [Clip(frames[start : start + PIECE_FRAMES]) for frames, start in starts]
    any_model = taught(split(0, 1, ["walk"])[0])
    return [piece for piece in pieces if any_model.predict(piece).best]


def right_and_wrong(model: ActionRecognizer, tested: Split) -> tuple[int, int]:
    """How many clips get their own label, and how many another."""
    labels = [(own, model.predict(clip).label) for own in tested for clip in tested[own]]
    right = sum(label == own for own, label in labels)
    return right, sum(label is not None for _, label in labels) - right


def draw(seed: int, rounds: int, at_once: int) -> tuple[int, ...]:
    enrolled, tested = split(seed, 1)
    model, pieces = taught(enrolled, seed=seed), cycle(kth_pieces())
    before = right_and_wrong(model, tested)
    for _ in range(rounds):
        model.enroll("passing", *islice(pieces, at_once))
        model.forget("passing")
    return *before, *right_and_wrong(model, tested)


def main() -> None:
    draws, rows = arguments(__doc__, 2).parse_args().draws, []
    for rounds, at_once in SCHEDULES:
        columns = zip(*run_draws(draw, draws, rounds, at_once), strict=True)
        rows.append([f"{rounds:,} x {at_once}", *(f"{sum(each) / draws:.1f}" for each in columns)])
    print_table(
        ["Rounds x examples", "Right before", "Wrong before", "Right after", "Wrong after"], rows
    )


if __name__ == "__main__":
    main()
