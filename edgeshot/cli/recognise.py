"""The commands that ask a model."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import complain, count, record_of, say, say_json, say_table, verdict
from edgeshot.cli.sources import check_output, files_of, reading
from edgeshot.errors import InputError, MediaError
from edgeshot.media import folders

if TYPE_CHECKING:
    from edgeshot.evaluation import Evaluation

MOST_COLUMNS = 30  # classes in a printed matrix; past that, only its worst cells are printed
MOST_MISTAKES = 20


def predict(
    path: options.Model,
    sources: options.Sources,
    crops: options.Crops = None,
    explain: Annotated[
        Path | None, option("--explain", "FILE.png", "Draw what it saw in one source.")
    ] = None,
    provider: Annotated[
        str | None, option("--provider", "NAME", "For an .onnx MODEL: onnxruntime's.")
    ] = None,
    fps: options.Fps = None,
    size: options.Size = None,
    json: options.Json = False,
) -> None:
    """Label each source. A bad file is reported, and the rest go on."""
    files = files_of(sources)
    jobs = [(file, index, crop) for file in files for index, crop in enumerate(crops or [None])]
    if explain:
        if len(jobs) > 1:
            raise typer.BadParameter("--explain draws one source, with at most one crop")
        from edgeshot import plots

        check_output(plots.check_path(explain), files)
    model, failed = _open(path, provider), False
    if explain and not hasattr(model, "explain"):
        raise InputError("--explain needs the model itself, not its export")
    with reading("Recognising", len(jobs), model.kind, fps, size) as open_file:
        for file, index, crop in jobs:
            try:
                if explain:
                    explanation = model.explain(open_file(file), crop=crop)
                    plots.EXPLAINERS[model.kind](explanation, explain)
                    result = explanation.prediction
                else:
                    result = model.predict(open_file(file), crop=crop)
            except MediaError as error:
                complain(error)
                result, failed = error, True
            if json:
                say_json(record_of(file, result) | ({"crop": index} if crops else {}))
            elif not isinstance(result, MediaError):
                say(f"{file}{f' [crop {index}]' if crops else ''}: {verdict(result)}")
    raise typer.Exit(int(failed))


def evaluate(
    path: options.Model,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder a class.")],
    plot: Annotated[Path | None, option("--plot", "FILE.png", "Draw the matrix.")] = None,
    fps: options.Fps = None,
    size: options.Size = None,
    json: options.Json = False,
) -> None:
    """Measure accuracy, and print a confusion matrix."""
    classes = folders.classes_in(folder)
    files = [file for files in classes.values() for file in files]
    if plot:
        from edgeshot import plots

        check_output(plots.check_path(plot), files)
    model = _open(path, None)
    with reading("Evaluating", len(files), model.kind, fps, size) as open_file:
        result = edgeshot.evaluate(
            model, {name: map(open_file, files) for name, files in classes.items()}
        )
    for error in result.errors:
        complain(error)
    if json:
        say_json(
            {
                "accuracy": result.accuracy,
                "labels": result.labels,
                "confusion": result.confusion.tolist(),
                "strangers": result.strangers,
                "stranger_examples": result.stranger_examples,
                "strangers_rejected": result.strangers_rejected,
                "closest_accuracy": result.closest_accuracy,
                "errors": [str(error) for error in result.errors],
            }
        )
    else:
        say_evaluation(result)
    if plot:
        plots.confusion(result, plot)
    raise typer.Exit(int(bool(result.errors)))


def _open(path: Path, provider: str | None) -> Any:
    if path.suffix.lower() == ".onnx":
        return edgeshot.OnnxModel(path, provider)
    if provider:
        raise typer.BadParameter("--provider is for an .onnx file")
    return edgeshot.load(path)


def say_evaluation(result: Evaluation) -> None:
    if len(result.labels) <= MOST_COLUMNS:
        rows = zip(result.labels, result.confusion.tolist(), strict=True)
        say_table(
            ["true \\ predicted", *result.labels, "(none)"],
            ([label, *(number or "." for number in row)] for label, row in rows),
        )
    else:
        mistakes = result.mistakes()[:MOST_MISTAKES]
        say_table(
            ["the commonest mistakes", "taken for", "times"],
            ([true, taken or "(none)", times] for true, taken, times in mistakes),
        )
    say()
    say(f"Accuracy: {result.accuracy:.1%} of {count(int(result.confusion.sum()), 'example')}")
    if result.closest_accuracy > result.accuracy:
        say(f"By the closest label, with nothing unknown: {result.closest_accuracy:.1%}")
    if result.strangers:
        say(
            f"Strangers: {result.strangers_rejected} of {result.stranger_examples} rightly got"
            f" no label, from {', '.join(result.strangers)}"
        )
