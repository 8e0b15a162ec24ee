"""Actions on each microcontroller, emulated: it enrolls Weizmann's ten classes, and is tested."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from benchmarks.harness import arguments, percent, print_table, run_draws
from benchmarks.weizmann import split, taught
from edgeshot import ActionRecognizer, emulate
from edgeshot.actions.recipe import WHOLE_FRAME, Recipe
from edgeshot.firmware.actions.emulation import ActionChip
from edgeshot.firmware.program import ExportOptions
from firmware_sim import BOARDS

CHIPS = [name for name, board in BOARDS.items() if board.is_microcontroller]
PROBES = 0, 6, 3, 2, 1
EMULATED_CLIPS = 2  # of each class


def emulated(name: str) -> list[str]:
    """One draw. The chip's every score must equal Python's, so that Python can run the others."""
    board, (enrolled, tested) = BOARDS[name], split(0, 1)
    model = ActionRecognizer(budget=name)
    chip = ActionChip(model, board, ExportOptions(), model.recipe.frame_pixels)
    for label, (clip,) in enrolled.items():
        chip.enroll(label, clip)
        chip.show(clip)
    clips = [clip for each in tested.values() for clip in each[:EMULATED_CLIPS]]
    estimated = taught(enrolled, budget=name).simulate(clips, name)
    busiest_so_far = chip.load.busiest.total()
    chip.load.busiest.clear()
    measured = chip.measured([chip.predict(clip) for clip in clips])
    if measured.predictions != estimated.predictions:
        raise SystemExit(f"{name} and Python disagree")
    busiest = max(busiest_so_far, measured.instructions)
    return [
        f"`{name}`",
        f"{measured.ram_bytes / 1024:.1f} ({estimated.ram_bytes / 1024:.1f})",
        f"{measured.flash_bytes / 1024:.0f} ({chip.image.code_bytes / 1024:.1f})",
        f"{busiest / 1e6:.1f}",
        f"{board.cpu_load(busiest):.0%}",
        f"{estimated.instructions / measured.instructions - 1:+.1%}",
        f"{board.cpu_load(chip.longest_enrollment):.1f} s"
        f" ({1000 * board.cpu_load(chip.longest_slice):.0f} ms)",
    ]


def shares(model: ActionRecognizer, seed: int) -> tuple[float, float]:
    """Of the tested clips: those whose closest label is right, and those with a wrong label."""
    answers = [
        (label, model.predict(clip)) for label, clips in split(seed, 1)[1].items() for clip in clips
    ]
    return (
        float(np.mean([answer.best == label for label, answer in answers])),
        float(np.mean([answer.label not in (None, label) for label, answer in answers])),
    )


def board_draw(seed: int) -> list[list[tuple[float, float]]]:
    """For each chip: taught under its budget, and fitted to it afterwards."""
    enrolled = split(seed, 1)[0]
    free = taught(enrolled, seed=seed)
    return [
        [shares(taught(enrolled, seed=seed, budget=name), seed), shares(free.fitted(name), seed)]
        for name in CHIPS
    ]


def search_draw(seed: int) -> list[list[tuple[float, float]]]:
    """For each number of probes: following movers, and on the whole frame."""
    enrolled = split(seed, 1)[0]
    return [
        [
            shares(taught(enrolled, seed=seed, recipe=replace(recipe, probes=probes)), seed)
            for recipe in (Recipe(), WHOLE_FRAME)
        ]
        for probes in PROBES
    ]


def cells(results: np.ndarray) -> list[str]:
    """From an array of draws x columns x (closest, wrong)."""
    return [
        f"{percent(best)} ({100 * wrong.mean():.1f})" for best, wrong in results.T.swapaxes(0, 1)
    ]


def recognising_only() -> int:
    enrolled, tested = split(0, 1)
    model = taught(enrolled, budget="stm32f411")
    return emulate(model, tested["run"][:1], "stm32f411", recognise_only=True).ram_bytes


def search_cost(probes: int) -> int:
    """The coder's instructions for a patch on a Cortex-M4."""
    model = ActionRecognizer(recipe=replace(WHOLE_FRAME, passes=0, probes=probes), capacity=1)
    model.enroll("run", clip := split(0, 1)[0]["run"][0])
    core = model.snapshot("be measured").core
    chip = ActionChip(model, BOARDS["stm32f411"], ExportOptions(), clip.frames[0].size)
    core.begin(training=False)
    chip.device.call("begin_clip")
    for time_ms, frame in clip.timed_frames():
        core.push(frame, time_ms)
        chip.device.push(frame, time_ms)
    return chip.emulator.take_counts()["code"] // core.patch_count()


def main() -> None:
    parser = arguments(__doc__, 10)
    parser.add_argument("tables", nargs="*", default=["costs", "boards", "search"])
    chosen = parser.parse_args()
    if "costs" in chosen.tables:
        *rows, ram = Parallel(-1)([*map(delayed(emulated), CHIPS), delayed(recognising_only)()])
        header = ["RAM, KiB (estimate)", "Flash, KiB (code)", "Million instructions", "CPU load"]
        print_table(["Board", *header, "Estimate is off by", "Learning (longest slice)"], rows)
        print(f"Recognising alone takes {ram / 1024:.1f} KiB of RAM on the `stm32f411`.\n")
    if "boards" in chosen.tables:
        results = np.array(run_draws(board_draw, chosen.draws))
        print_table(
            [f"% (wrong), {chosen.draws} draws", "Taught with `--board`", "Fitted afterwards"],
            ([f"`{name}`", *cells(results[:, row])] for row, name in enumerate(CHIPS)),
        )
    if "search" in chosen.tables:
        results = np.array(run_draws(search_draw, chosen.draws))
        print_table(
            ["Probes", "Instructions a patch", "Movers, % (wrong)", "Whole frame, % (wrong)"],
            (
                [probes or "Full search", f"{search_cost(probes):,}", *cells(results[:, row])]
                for row, probes in enumerate(PROBES)
            ),
        )


if __name__ == "__main__":
    main()
