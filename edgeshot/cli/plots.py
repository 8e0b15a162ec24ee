"""Pictures of what a model saw, learnt and confused."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterable
from functools import cache
from math import ceil, isqrt
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from edgeshot.common.text import printable
from edgeshot.errors import InputError, missing_extra
from edgeshot.images.descriptors.edges import CELLS, FEATURES, ORIENTATIONS

try:
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.colors import hsv_to_rgb
    from matplotlib.figure import Figure
    from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
    from matplotlib.patches import Polygon, Rectangle
    from matplotlib.text import Text
except ImportError:
    raise missing_extra("drawing", "plot") from None

if TYPE_CHECKING:
    from edgeshot.actions import explanation as actions
    from edgeshot.images.cells import job as cells
    from edgeshot.images.whole import explanation as images
    from edgeshot.meters import reader as meters
    from edgeshot.model.album import Example
    from edgeshot.model.evaluation import Evaluation
    from edgeshot.model.results import Prediction

# matplotlib warns of each font weight that a fallback font lacks.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

ANSWERED_MOVER, OTHER_MOVER = "#00e676", "#40c4ff"
SURE, UNSURE = "#00e676", "#ff9100"  # a meter's digits, or a box
HEAT, HEAT_OPACITY = (1.0, 0.1, 0.3), 0.7
SIGNATURE = "Drawn by edgeshot"
SIGNATURES: dict[str, dict[str, Any]] = {  # how each format carries it
    ".png": {"metadata": {"Software": SIGNATURE}},
    ".svg": {"metadata": {"Creator": SIGNATURE}},
    ".pdf": {"metadata": {"Creator": SIGNATURE}},
    ".jpg": {"pil_kwargs": {"comment": SIGNATURE}},
}
MOST_BARS = 12
MOST_NAMED = 40  # classes in a matrix that has room for their names and counts
MOST_EXAMPLES = 400  # on a contact sheet
NAME_LENGTH = 24
FLOW_PER_CELL = 60  # the flow whose arrow is drawn one cell long
STRONG, FAINT = "#1f6fb2", "#b9c7d4"


def check_path(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work, a drawing that cannot be made or would replace what matters."""
    if path.suffix.lower() not in SIGNATURES:
        raise InputError(f"{path}: a drawing's name must end in {', '.join(SIGNATURES)}")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: cannot write: not a file in a folder that exists")
    if not path.is_file() or not path.stat().st_size:
        return
    if any(Path(file).exists() and path.samefile(file) for file in inputs):
        raise InputError(f"{path} is an input, and will not be replaced")
    if SIGNATURE.encode() not in path.read_bytes():
        raise InputError(f"{path} is not an earlier drawing, and will not be replaced")


def explain_action(seen: actions.Explanation, path: Path) -> None:
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    moment, trail, bars = figure.subplots(1, 3)
    height, width = seen.frame.shape
    for axes, title in ((moment, "The busiest moment"), (trail, "Motion over the whole clip")):
        axes.imshow(seen.frame, cmap="gray", vmin=0, vmax=255, extent=(0, width, height, 0))
        axes.set_title(title)
        axes.set_axis_off()
    _overlay(trail, seen.trail, width, height)
    if seen.motion.shape[2] == 2 and seen.motion.any():
        rows, columns = np.nonzero(seen.motion.any(axis=2))
        cell = np.array([width, height]) / seen.trail.shape[::-1]
        centres = (np.stack([columns, rows], axis=1) + 0.5) * cell
        arrows = seen.motion[rows, columns] * cell / FLOW_PER_CELL
        moment.quiver(
            *centres.T, *arrows.T, color="#ffd500", angles="xy", scale_units="xy", scale=1
        )
    else:
        _overlay(moment, seen.motion[..., 0], width, height)
    for mover, (x, y, across, down) in seen.boxes.items():
        colour = ANSWERED_MOVER if mover == seen.mover else OTHER_MOVER
        corner = x * width, y * height
        moment.add_patch(Rectangle(corner, across * width, down * height, fill=False, color=colour))
        moment.text(*corner, str(mover), color=colour, va="bottom", weight="bold")
    _score_bars(bars, seen.prediction)
    _save(figure, path)


def explain_picture(seen: Any, path: Path) -> None:
    (_explain_place if hasattr(seen, "heat") else _explain_whole)(seen, path)


def _explain_place(seen: cells.Explanation, path: Path) -> None:
    """The picture, and beside it where the answer came from."""
    height, width = seen.picture.shape[:2]
    figure = Figure(figsize=(9.6, min(4.8 * height / width, 7) + 0.6), layout="constrained")
    plain, marked = figure.subplots(1, 2)
    answer = seen.prediction
    for axes in (plain, marked):
        axes.imshow(seen.picture, extent=(0, width, height, 0), interpolation="bilinear")
        axes.set_axis_off()
    title = f"{_name(str(answer.best))}: {answer.score:.2f}"
    plain.set_title(title if answer.label else f"Unknown. The closest is {title}")
    marked.set_title(seen.caption)
    if seen.heat is not None:
        glow = np.dstack([np.broadcast_to(HEAT, (*seen.heat.shape, 3)), HEAT_OPACITY * seen.heat])
        marked.imshow(glow, extent=(0, width, height, 0), interpolation="bilinear")
    if seen.box:
        x, y, across, down = np.multiply(seen.box, (width, height) * 2)
        colour = SURE if answer.label else UNSURE
        marked.add_patch(Rectangle((x, y), across, down, fill=False, color=colour, linewidth=2))
    _save(figure, path)


def _explain_whole(seen: images.Explanation, path: Path) -> None:
    """As the paper's figure 2: the picture, and how each of the closest classes rebuilds it."""
    scores = seen.prediction.scores
    closest = sorted(scores, key=lambda label: -scores[label])[: MOST_BARS - 2]
    figure = Figure(figsize=(9.6, 2.3 * ceil((len(closest) + 2) / 4)), layout="constrained")
    grid = figure.subplots(ceil((len(closest) + 2) / 4), 4).ravel()
    for axes in grid:
        axes.set_axis_off()
    grid[0].imshow(seen.picture)
    grid[0].set_title("The picture" + (": unknown" if seen.prediction.label is None else ""))
    _draw_features(grid[1], seen.features, seen.are_edges, "What the networks see", "black")
    for axes, label in zip(grid[2:], closest, strict=False):
        colour = STRONG if label == seen.prediction.label else "dimgrey"
        title = f"{_name(label)}: {scores[label]:.2f}"
        _draw_features(axes, seen.reconstructions[label], seen.are_edges, title, colour)
    _save(figure, path)


def explain_meter(seen: meters.Explanation, path: Path) -> None:
    """The photo, with each place's box and digit, and each dial's scale and pointer."""
    reading, (height, width) = seen.prediction, seen.photo.shape[:2]
    figure = Figure(figsize=(7, 0.5 + 7 * min(height / width, 1.5)), layout="constrained")
    axes = figure.subplots()
    axes.imshow(seen.photo, cmap="gray", vmin=0, vmax=255, extent=(0, 1, height / width, 0))
    axes.set_title(reading.shown or f"Unknown: {reading.problem}", wrap=True)
    axes.set(xlim=(0, 1), ylim=(height / width, 0))
    axes.set_axis_off()
    for box, part in zip(seen.boxes, [*reading.digits, *reading.dials], strict=True):
        colour, outline, above = SURE if part.label else UNSURE, box.corners(), box.at(-0.8j)
        if hasattr(part, "position"):  # a ring, with a notch at its zero
            ring = -0.5j * np.exp(np.linspace(0, 2j * np.pi, 60))
            outline, above = box.at(np.append(ring, -0.4j)), box.at(-0.68j)
        if (position := getattr(part, "position", None)) is not None:
            pointer = box.at(np.array([0, -0.5j * np.exp(0.2j * np.pi * position)]))
            axes.plot(pointer.real, pointer.imag, color=colour, linewidth=1)
        axes.add_patch(Polygon(np.c_[outline.real, outline.imag], fill=False, color=colour))
        style: dict[str, Any] = {"ha": "center", "va": "center", "weight": "bold", "color": colour}
        x, y = float(above.real), float(above.imag)
        axes.text(x, y, part.label or "?", bbox={"color": "black", "pad": 2}, **style)
    _save(figure, path)


def confusion(result: Evaluation, path: Path) -> None:
    classes = len(result.labels)
    side = min(3 + 0.42 * classes, 16)
    figure = Figure(figsize=(side + 0.5, side), layout="constrained")
    axes = figure.subplots()
    shares = result.confusion / np.maximum(result.confusion.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="predicted", ylabel="true", title=f"Accuracy {result.accuracy:.1%}")
    if classes <= MOST_NAMED:
        names = [_name(label) for label in result.labels]
        axes.set_xticks(
            range(classes + 1), [*names, "(none)"], rotation=45, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(range(classes), names)
        for row, column in np.argwhere(result.confusion):
            colour = "white" if shares[row, column] > 0.5 else "black"
            number = str(result.confusion[row, column])
            axes.text(column, row, number, ha="center", va="center", color=colour)
    _save(figure, path)


def examples(listed: list[Example], path: Path) -> None:
    """A contact sheet: each example's small picture, under its id and label."""
    if not listed:
        raise InputError("the model has no examples to draw; enroll one first")
    shown = listed[-MOST_EXAMPLES:]
    columns = max(ceil(len(shown) ** 0.5), min(len(shown), 6))
    rows = ceil(len(shown) / columns)
    figure = Figure(figsize=(1.5 * columns, 1.75 * rows + 0.3))
    grid = figure.subplots(rows, columns, squeeze=False).ravel()
    margin = 0.55 / figure.get_figheight()
    figure.subplots_adjust(0.02, 0.02, 0.98, 1 - margin, wspace=0.1, hspace=0.4)
    for axes in grid:
        axes.set_axis_off()
    for axes, example in zip(grid, shown, strict=False):
        axes.imshow(example.picture)
        label = "(background)" if example.label is None else _name(example.label)
        axes.set_title(f"{example.id}\n{label}", fontsize=8)
    if len(shown) < len(listed):
        figure.suptitle(f"The last {len(shown):,} of {len(listed):,} examples", y=1, fontsize=9)
    _save(figure, path)


def atoms_of_flow(dictionary: np.ndarray, path: Path) -> None:
    """An atom is 2 moments x 4 x 4 cells x (right, down). Hue is direction; saturation, speed."""
    cells = _peak_normalised(dictionary).reshape(-1, 2, 4, 4, 2).swapaxes(1, 2).reshape(-1, 4, 8, 2)
    flow = cells[..., 0] + 1j * cells[..., 1]
    hue, speed = np.angle(flow) / (2 * np.pi) % 1, np.minimum(np.abs(flow), 1)
    legend = (
        "each two moments of 4 x 4 cells, side by side\n"
        "red moves right, green down, cyan left, violet up; white is still"
    )
    _draw_atoms(hsv_to_rgb(np.stack([hue, speed, np.ones_like(hue)], axis=-1)), legend, path)


def atoms_of_differences(dictionary: np.ndarray, path: Path) -> None:
    tiles = np.repeat(_peak_normalised(dictionary).reshape(-1, 8, 8, 1) / 2 + 0.5, 3, axis=3)
    _draw_atoms(tiles, "each an 8 x 8 frame difference", path)


ATOM_DRAWERS = {"default": atoms_of_flow, "paper": atoms_of_differences}  # by recipe


def _peak_normalised(atoms: np.ndarray) -> np.ndarray:
    return atoms / np.maximum(np.abs(atoms).max(axis=1, keepdims=True), 1)


def _draw_atoms(tiles: np.ndarray, legend: str, path: Path) -> None:
    title = f"{len(tiles):,} atoms, {legend}"
    columns = isqrt(len(tiles))
    rows = ceil(len(tiles) / columns)
    spare = rows * columns - len(tiles)
    tiles = np.pad(tiles, ((0, spare), (0, 1), (0, 1), (0, 0)), constant_values=0.25)
    sheet = np.hstack(np.hstack(tiles.reshape(rows, columns, *tiles.shape[1:])))  # type: ignore[call-overload]
    figure = Figure(figsize=(12, 0.8 + 12 * sheet.shape[0] / sheet.shape[1]), layout="constrained")
    axes = figure.subplots()
    axes.imshow(sheet, interpolation="nearest")
    axes.set_title(title)
    axes.set_axis_off()
    _save(figure, path)


def _draw_features(
    axes: Axes, features: np.ndarray, are_edges: bool, title: str, colour: str
) -> None:
    """Edges as a stroke for each orientation in each cell, and other features as a grey square."""
    axes.set_title(title, color=colour, fontweight="bold" if colour == STRONG else None)
    if not are_edges:
        side = isqrt(len(features))
        axes.imshow(features[: side**2].reshape(side, side), cmap="gray", vmin=0)
        return
    strengths = np.maximum(features[:FEATURES], 0) ** 2
    turn, x, y = np.indices((ORIENTATIONS, CELLS, CELLS)).reshape(3, -1)
    # Half a stroke: just under half a cell long, and at right angles to the gradient.
    along = 0.48j * np.exp(2j * np.pi * turn / ORIENTATIONS)
    ends = (x + 1j * y)[:, None] + along[:, None] * (-1, 1)
    alpha = strengths / max(strengths.max(), 1e-9)
    segments = list(np.stack([ends.real, ends.imag], axis=-1))
    axes.add_collection(LineCollection(segments, color=colour, alpha=alpha, linewidth=2))
    axes.set(xlim=(-0.5, CELLS - 0.5), ylim=(CELLS - 0.5, -0.5), aspect=1)


def _overlay(axes: Axes, amounts: np.ndarray, width: int, height: int) -> None:
    if amounts.any():
        shares = amounts / amounts.max()
        extent = (0, width, height, 0)
        axes.imshow(shares, cmap="autumn", alpha=0.8 * np.sqrt(shares), extent=extent)


def _score_bars(axes: Axes, prediction: Prediction) -> None:
    ranked = sorted(prediction.scores.items(), key=lambda item: -item[1])[:MOST_BARS]
    colours = [STRONG if label == prediction.label else FAINT for label, _ in ranked]
    bars = axes.barh(range(len(ranked)), [score for _, score in ranked], color=colours)
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.set_yticks(range(len(ranked)), [_name(label) for label, _ in ranked])
    axes.set(xlim=(0, 1), ylim=(max(len(ranked), 4) - 0.5, -0.5), xlabel="score")
    axes.set_title("No label" if prediction.label is None else _name(prediction.label))
    axes.spines[["top", "right"]].set_visible(False)


def _name(label: str) -> str:
    """Short enough for an axis, and not read as mathematics."""
    name = printable(label)
    return (name if len(name) <= NAME_LENGTH else name[: NAME_LENGTH - 1] + "…").replace("$", r"\$")


def _save(figure: Figure, path: Path) -> None:
    for text in figure.findobj(Text):
        families = dict.fromkeys(map(_family_with, text.get_text()))
        text.set_fontfamily([*text.get_fontfamily(), *filter(None, families)])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # no font has it: it becomes a box
        figure.savefig(path, dpi=110, **SIGNATURES[path.suffix.lower()])


@cache
def _family_with(character: str) -> str | None:
    """An installed font for a script that matplotlib's own lacks."""

    def has_it(file: str) -> bool:
        return Path(file).exists() and bool(get_font(file).get_char_index(ord(character)))

    if character.isspace() or has_it(findfont(FontProperties())):
        return None
    real = (font for font in fontManager.ttflist if "Last Resort" not in font.name)
    return next((font.name for font in real if has_it(font.fname)), None)
