"""This measures Weizmann's actions under the troubles of real cameras, taught on clean clips.

A model has one clip of each of the ten classes, unless its row says otherwise. `--tuning` uses
the seeds that are set aside for tuning.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib import import_module

import numpy as np
from joblib import Parallel, delayed

from benchmarks import data, troubles, weizmann
from benchmarks.harness import percent, print_table
from benchmarks.trials import as_stream, options_for, read, starts
from edgeshot import ActionRecognizer, Clip

FPS = 25
WATCHED_RATES, SLOW_RATE = (25, 5, 4, 3), 5  # frames a second
FARTHER_TIMES = 3
ENROLLED = 5  # classes, where the rest are to get no label
MOTH_SCENES = 3  # for each model
WAVE = "wave2"
CHANGE = 20  # grey levels that count as motion
WAVER_REACH, BLEND = 45, 10  # pixels to each side of a waver, and the last of them that fade
LONG_WAVE = "person07_handwaving_d1_uncomp.avi"
STRANGERS_WAVE = "person15_handwaving_d1_uncomp.avi"
TAUGHT_SECONDS = 4

Line = tuple[str, str, str]  # the measure, its figure, and the share of wrong labels
Trouble = Callable[[np.ndarray, np.random.Generator], np.ndarray]
TROUBLES: dict[str, Trouble] = {
    "clean": lambda frames, _: frames,
    "farther": lambda frames, _: troubles.farther(frames, FARTHER_TIMES),
    "curtain": lambda frames, _: troubles.curtain(frames),
    "shaken": lambda frames, _: troubles.shaken(frames),
    "tilted": lambda frames, _: troubles.tilted(frames),
    "dim": troubles.dim,
    "rain": troubles.rain,
    "cloud": lambda frames, _: troubles.cloud(frames),
}


@cache
def drawn(seed: int) -> tuple[ActionRecognizer, weizmann.Split]:
    """Return a draw's model of ten classes, and the clips that it was not taught."""
    enrolled, tested = weizmann.split(seed, 1)
    return weizmann.taught(enrolled, seed=seed), tested


def at_rate(clip: Clip, fps: float) -> Clip:
    """Keep the frames that a slower camera would have taken."""
    return Clip(clip.frames[np.arange(0, len(clip.frames), clip.fps / fps).astype(int)], fps)


def shares(outcomes: Sequence[Sequence[Sequence[bool]]]) -> list[str]:
    """Turn each draw's tuples of outcomes into a percentage for each place in the tuple."""
    return [percent(column) for column in np.transpose([np.mean(o, axis=0) for o in outcomes])]


def over_tests(
    seeds: Sequence[int],
    alter: Callable[[Clip], Clip],
    judge: Callable[[ActionRecognizer, Clip, str], Sequence[bool]],
) -> list[str]:
    """Alter each clip once, and judge it with every model that was not taught it."""
    outcomes: dict[int, list[Sequence[bool]]] = {seed: [] for seed in seeds}
    for label, clips in data.weizmann().items():
        for clip in clips:
            altered = alter(clip)
            for seed in seeds:
                model, tested = drawn(seed)
                if clip in tested[label]:
                    outcomes[seed].append(judge(model, altered, label))
    return shares(list(outcomes.values()))


def predicted(seeds: Sequence[int], alter: Callable[[Clip], Clip]) -> Iterator[Line]:
    def judge(model: ActionRecognizer, clip: Clip, label: str) -> tuple[bool, bool]:
        given = model.predict(clip).label
        return given == label, given not in (None, label)

    right, wrong = over_tests(seeds, alter, judge)
    yield "right label, %", right, wrong


def closest(seeds: Sequence[int]) -> Iterator[Line]:
    def judge(model: ActionRecognizer, clip: Clip, label: str) -> tuple[bool, bool]:
        answer = model.predict(clip)
        return answer.best == label, answer.label not in (None, label)

    right, wrong = over_tests(seeds, lambda clip: clip, judge)
    yield "clean clips, closest label, %", right, wrong


def troubled(seeds: Sequence[int], name: str) -> Iterator[Line]:
    random = np.random.default_rng(seeds[0])
    return predicted(seeds, lambda clip: Clip(TROUBLES[name](clip.frames, random), FPS))


def watched(seeds: Sequence[int], fps: int) -> Iterator[Line]:
    def judge(model: ActionRecognizer, stream: Clip, label: str) -> tuple[bool, bool]:
        seen = starts(model, stream)
        return label in seen, any(each != label for each in seen)

    found, wrong = over_tests(seeds, lambda clip: as_stream(at_rate(clip, fps)), judge)
    yield "actions that are found, %", found, wrong


def side_by_side(seeds: Sequence[int], other: str, both: bool) -> Iterator[Line]:
    """Watch a wave beside another action. A label is wrong if it is neither of the two."""
    outcomes = []
    for model, tested in map(drawn, seeds):
        pairs = zip(tested[WAVE], tested[other], strict=True)
        clips = (Clip(troubles.beside(left.frames, right.frames), FPS) for left, right in pairs)
        outcomes.append(
            [
                (
                    {WAVE, other} <= set(seen) if both else seen.count(WAVE) == 1,
                    not set(seen) <= {WAVE, other},
                )
                for seen in (starts(model, as_stream(clip)) for clip in clips)
            ]
        )
    fired, wrong = shares(outcomes)
    yield "both fire, %" if both else "the wave fires, once, %", fired, wrong


def moth(seeds: Sequence[int]) -> Iterator[Line]:
    counts = []
    for seed in seeds:
        (model, tested), random = drawn(seed), np.random.default_rng(seed)
        for clip in tested["walk"][:MOTH_SCENES]:
            counts.append(len(starts(model, Clip(troubles.moth(scene_of(clip), random), FPS))))
    yield "events in 20 s", f"{np.mean(counts):.2f}", ""


def unenrolled(seeds: Sequence[int]) -> Iterator[Line]:
    labelled = []
    for seed in seeds:
        enrolled, tested = weizmann.split(seed, 1)
        model = weizmann.taught(dict(list(enrolled.items())[:ENROLLED]), seed=seed)
        clips = [clip for label in list(enrolled)[ENROLLED:] for clip in tested[label]]
        labelled.append(float(np.mean([model.predict(clip).label is not None for clip in clips])))
    yield "five enrolled, and the other five get a label, %", percent(labelled), ""


def scene_of(walk: Clip) -> np.ndarray:
    """Return the scene without the person who crosses it."""
    return troubles.as_bytes(np.median(walk.frames, axis=0))


def walk_in_and_out(walk: Clip, wave: Clip) -> Clip:
    """Stop a walk where the same person waved, and set the wave into the walk's scene there."""
    scene, columns = scene_of(walk).astype(float), np.arange(walk.frames.shape[2])
    waving = (np.abs(np.diff(wave.frames.astype(int), axis=0)) > CHANGE).sum(axis=(0, 1))
    apart = np.abs(columns - np.average(columns, weights=waving))
    near = ((WAVER_REACH - apart) / BLEND).clip(0, 1)
    walker = (np.abs(walk.frames - scene) > CHANGE).sum(axis=1)
    stop = int(np.argmax(walker @ (WAVER_REACH - apart).clip(0)))
    middle = troubles.as_bytes(np.rint(near * wave.frames + (1 - near) * scene))
    return Clip(np.concatenate([walk.frames[:stop], middle, walk.frames[stop:]]), FPS)


def walk_in(seeds: Sequence[int]) -> Iterator[Line]:
    """Teach one class from one person, and watch the other people's waves and walks."""
    clips, outcomes = data.weizmann(), []
    streams = [[as_stream(clip) for clip in clips[label]] for label in (WAVE, "walk")]
    for seed in seeds:
        teacher = seed % weizmann.PEOPLE
        example = walk_in_and_out(clips["walk"][teacher], clips[WAVE][teacher])
        model = weizmann.taught({"wave": [example]}, seed=seed)
        others = [person for person in range(weizmann.PEOPLE) if person != teacher]
        outcomes.append([[bool(starts(model, each[p])) for each in streams] for p in others])
    waves, walks = shares(outcomes)
    yield "waves that fire, %", waves, ""
    yield "walks that fire, %", walks, ""


def long_wave(seeds: Sequence[int]) -> Iterator[Line]:
    """Count the events of one continuous wave, which should be one."""
    own, other = (read(data.folder("kth") / "handwaving" / n) for n in (LONG_WAVE, STRANGERS_WAVE))
    for whose, clip in (("its own", own), ("a stranger's", other)):
        example = Clip(clip.frames[: round(TAUGHT_SECONDS * clip.fps)], clip.fps)
        models = (weizmann.taught({"wave": [example]}, seed=seed) for seed in seeds)
        count = np.mean([len(starts(model, own)) for model in models])
        yield f"events, taught {whose} first {TAUGHT_SECONDS} s", f"{count:.1f}", ""


ROWS: dict[str, Callable[[Sequence[int]], Iterator[Line]]] = {
    "closest": closest,
    **{name: partial(troubled, name=name) for name in TROUBLES},
    f"{SLOW_RATE}fps": partial(predicted, alter=partial(at_rate, fps=SLOW_RATE)),
    "beside-walk": partial(side_by_side, other="walk", both=False),
    "beside-bend": partial(side_by_side, other="bend", both=True),
    "moth": moth,
    "unenrolled": unenrolled,
    "walk-in": walk_in,
    "long-wave": long_wave,
    **{f"watch-{fps}fps": partial(watched, fps=fps) for fps in WATCHED_RATES},
}


def row_job(row: str, seeds: Sequence[int]) -> list[Line]:
    return [(f"`{row}`: {measure}", figure, wrong) for measure, figure, wrong in ROWS[row](seeds)]


def main() -> None:
    options = options_for(__doc__, ROWS)
    jobs = (delayed(row_job)(row, options.seeds) for row in options.rows)
    results = Parallel(options.jobs, batch_size=1, return_as="generator")(jobs)
    header = [f"Measure, {options.draws} draws", "Figure", "Wrong labels, %"]
    print_table(header, (line for lines in results for line in lines))


if __name__ == "__main__":
    # Workers keep their caches only for functions that they can import by name.
    import_module("benchmarks.actions_troubles").main()
