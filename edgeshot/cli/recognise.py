"""The commands that ask a model."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import edgeshot
from edgeshot.cli import options
from edgeshot.cli.options import option
from edgeshot.cli.output import complain, count, place_of, record_of, say, say_json, say_table
from edgeshot.cli.sources import files_of, reading, snapshot_of
from edgeshot.common.checks import as_path
from edgeshot.common.text import is_url, without_secrets
from edgeshot.errors import InputError, MediaError
from edgeshot.media import folders
from edgeshot.model.kind import has, kind_of
from edgeshot.model.results import Outcome, Prediction, outcome_of

if TYPE_CHECKING:
    from edgeshot.model.evaluation import Evaluation

MOST_COLUMNS = 30  # classes in a printed matrix; past that, only its worst cells are printed
MOST_MISTAKES = 20
Lines = Iterator[tuple[str, int, Outcome]]  # each with its source, and the index of its crop


def predict(
    path: options.Model,
    sources: options.Sources,
    crops: options.Crops = None,
    regions: options.Regions = None,
    explain: Annotated[
        Path | None, option("--explain", "FILE.png", "Draw what it saw in one source.")
    ] = None,
    provider: Annotated[
        str | None, option("--provider", "NAME", "For an .onnx MODEL: onnxruntime's.")
    ] = None,
    ca_file: options.Certificate = None,
    fps: options.Fps = None,
    size: options.Size = None,
    json: options.Json = False,
) -> None:
    """Label each source. A bad file is reported, and the rest go on."""
    if crops and regions:
        raise typer.BadParameter("give --crop or --region, not both")
    files = files_of(sources) if explain else []
    if explain and (len(files) > 1 or len(crops or ()) > 1):
        raise typer.BadParameter("--explain draws one source, with at most one crop")
    model = _open(path, provider)
    tags, crops = _parts(model, crops, regions)
    if not explain:
        lines = _predicted(model, sources, crops, fps, size, ca_file)
    elif len(crops) == 1:
        lines = _explained(model, files, crops, explain, fps, size)
    else:
        raise typer.BadParameter("--explain draws one region, so name it with --region")
    failure = None
    for source, crop, outcome in lines:
        if isinstance(outcome, MediaError) and outcome is not failure:  # crops share a file's
            complain(failure := outcome)
        if json:
            say_json(record_of(source, outcome) | tags[crop])
        elif not isinstance(outcome, MediaError):
            say(f"{source}{place_of(tags[crop])}: {outcome.in_words()}")
    raise typer.Exit(int(failure is not None))


def _parts(model: Any, crops: Any, names: Any) -> tuple[list[dict[str, Any]], list[Any]]:
    """Where to look in each source: the keys that tell the lines apart, and the crops."""
    if crops:
        return [{"crop": index} for index in range(len(crops))], crops
    if names or model.regions:
        from edgeshot.images.regions import named

        regions = named(model.regions, names or list(model.regions))
        return [{"region": name} for name in regions], list(regions.values())
    return [{}], [None]


def _predicted(
    model: Any, sources: list[str], crops: list[Any], fps: Any, size: Any, ca_file: str | None
) -> Lines:
    names, examples = [], []
    for source in sources:
        try:
            if is_url(source) and not has(model, "clips"):
                examples.append(snapshot_of(source, ca_file))
                names.append(without_secrets(source))
            else:
                examples += (files := files_of([source]))
                names += files
        except MediaError as error:  # an empty folder, or a camera that is down
            yield without_secrets(source), 0, error
    if len(crops) > 1 and has(model, "regions"):
        with reading("Recognising", len(names), model, fps, size) as open_file:
            for name, example in zip(names, examples, strict=True):
                outcomes = model.outcomes_in(open_file(example), crops)
                yield from ((name, index, outcome) for index, outcome in enumerate(outcomes))
        return
    with reading("Recognising", len(names) * len(crops), model, fps, size) as open_file:
        by_crop = [model.outcomes(map(open_file, examples), crop=crop) for crop in crops]
        for name, *outcomes in zip(names, *by_crop, strict=True):
            yield from ((name, index, outcome) for index, outcome in enumerate(outcomes))


def _explained(
    model: Any, files: list[str], crops: list[Any], drawing: Path, fps: Any, size: Any
) -> Lines:
    from edgeshot.cli import plots

    if not isinstance(model, edgeshot.Recognizer):
        raise InputError("--explain needs the model itself, not its export")
    plots.check_path(drawing, files)

    def explain(example: Any) -> Prediction:
        seen = model.explain(example, crop=crops[0])
        getattr(plots, kind_of(model).plot)(seen, drawing)
        return seen.prediction

    with reading("Recognising", 1, model, fps, size) as open_file:
        yield files[0], 0, outcome_of(explain, open_file(files[0]))


def evaluate(
    path: options.Model,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="One folder for each class.")],
    plot: Annotated[Path | None, option("--plot", "FILE.png", "Draw the matrix.")] = None,
    fps: options.Fps = None,
    size: options.Size = None,
    json: options.Json = False,
) -> None:
    """Measure accuracy, and print a confusion matrix."""
    classes = folders.classes_in(as_path(folder))
    files = [file for files in classes.values() for file in files]
    if plot:
        from edgeshot.cli import plots

        plots.check_path(plot, files)
    model = _open(path, None)
    with reading("Evaluating", len(files), model, fps, size) as open_file:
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
    if examples := int(result.confusion.sum()):
        _say_confusion(result)
        say()
        say(f"Accuracy: {result.accuracy:.1%} of {count(examples, 'example')}")
    else:
        say("No accuracy: no example was read from a folder that is named after a class.")
    if result.closest_accuracy > result.accuracy:
        say(f"By the closest label, with nothing unknown: {result.closest_accuracy:.1%}")
    if result.strangers:
        say(
            f"Strangers: {result.strangers_rejected} of {result.stranger_examples} rightly got"
            f" no label, from {', '.join(result.strangers)}"
        )


def _say_confusion(result: Evaluation) -> None:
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
