"""Each microcontroller, emulated: enrolling Weizmann's ten classes, then recognising the rest."""

from __future__ import annotations

from dataclasses import replace

from joblib import Parallel, delayed

from benchmarks.harness import arguments, percent, print_table, run_draws
from benchmarks.weizmann import mean, random_draw, split, taught
from edgeshot import ActionRecognizer, emulate
from edgeshot.actions.recipe import WHOLE_FRAME
from edgeshot.firmware.emulation import Chip
from firmware_sim import BOARDS

CHIPS = [name for name, board in BOARDS.items() if board.flash_bytes]


def emulated(name: str) -> list[str]:
    """One draw. The chip's every score must equal Python's, so that Python can run the others."""
    board, (enrolled, tested) = BOARDS[name], split(0, 1)
    model = ActionRecognizer(budget=name)
    chip = Chip(model, board, model.recipe.frame_pixels)
    for label, (clip,) in enrolled.items():
        chip.enroll(label, clip)
        chip.watch(clip)
    clips = [clip for each in tested.values() for clip in each]
    estimated = taught(enrolled, budget=name).simulate(clips, name)
    busiest_so_far = chip.meter.busiest.total()
    chip.meter.busiest.clear()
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
        f"{board.cpu_load(chip.longest_ending):.1f} s",
    ]


def recognising_only() -> int:
    enrolled, tested = split(0, 1)
    model = taught(enrolled, budget="stm32f411")
    return emulate(model, tested["run"][:1], "stm32f411", recognise_only=True).ram_bytes


def full_search() -> int:
    """The coder's instructions for a patch against all 1,024 atoms, on a Cortex-M4."""
    model = ActionRecognizer(recipe=replace(WHOLE_FRAME, passes=0), capacity=1)
    model.enroll("run", clip := split(0, 1)[0]["run"][0])
    core, chip = (
        model.snapshot("be measured").core,
        Chip(model, BOARDS["stm32f411"], clip.frames[0].size),
    )
    core.begin(training=False)
    chip.device.call("begin_clip")
    for time_ms, frame in clip.timed_frames():
        core.push(frame, time_ms)
        chip.device.push(frame, time_ms)
    return chip.emulator.take_counts()["code"] // core.patch_count()


def main() -> None:
    draws = arguments(__doc__, 20).parse_args().draws
    *rows, ram, search = Parallel(-1)(
        [*map(delayed(emulated), CHIPS), delayed(recognising_only)(), delayed(full_search)()]
    )
    rows.append(["No budget", *[""] * 6])
    for row, name in zip(rows, [*CHIPS, None], strict=True):
        row.append(percent(map(mean, run_draws(random_draw, draws, 1, (), {"budget": name}))))
    header = [
        "Board",
        "RAM, KiB (estimate)",
        "Flash, KiB (code)",
        "Million instructions",
        "CPU load",
    ]
    print_table([*header, "Estimate is off by", "Ending an enrollment", f"%, {draws} draws"], rows)
    print(f"Recognising alone takes {ram / 1024:.1f} KiB of RAM on the `stm32f411`, with its row.")
    print(f"A full search of 1,024 atoms takes {search:,} instructions on a Cortex-M4.")


if __name__ == "__main__":
    main()
