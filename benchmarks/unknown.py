"""Saying "unknown" with default thresholds, to people and pictures that were not enrolled."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import data, pictures, weizmann
from benchmarks.harness import arguments, percent, print_table, run_draws
from benchmarks.images_accuracy import NAMES
from edgeshot import ImageRecognizer, Prediction
from edgeshot.images.whole.vae import scores_of


def strangers_draw(seed: int) -> float:
    """The AUROC of the best score, with five of Weizmann's classes enrolled."""
    enrolled, tested = weizmann.split(seed, 1)
    model = weizmann.taught(dict(list(enrolled.items())[:5]), seed=seed)
    rows = [
        (label in model.labels, model.predict(c).score) for label in tested for c in tested[label]
    ]
    return float(roc_auc_score(*zip(*rows, strict=True)))


def kept_actions_draw(seed: int) -> float:
    enrolled, tested = weizmann.split(seed, 1)
    model = weizmann.taught(enrolled, seed=seed)
    results = [(label, model.predict(clip)) for label in tested for clip in tested[label]]
    return float(np.mean([r.label is not None for label, r in results if r.best == label]))


def wave_draw(person: int) -> float:
    clips = data.weizmann()
    model = weizmann.taught({"wave2": [clips["wave2"][person]]})
    return float(
        np.mean([r.label is not None for r in model.predict_many(clips["walk"] + clips["run"])])
    )


def decide(model: ImageRecognizer, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each picture's closest class, and whether it gets that label."""
    scores = scores_of(model.networks, features)
    rule = model.thresholds, model.recipe.method.margin(len(model.labels))
    answers = (Prediction.by_thresholds(model.labels, row, *rule) for row in scores.tolist())
    return scores.argmax(axis=1), np.array([each.label is not None for each in answers])


def kept_pictures_draw(seed: int, name: str, shots: int) -> float:
    if name == "omniglot":  # 20 characters
        random = np.random.default_rng(seed)
        drawings = random.permuted(np.tile(np.arange(20), (20, 1)), axis=1)
        chosen = data.omniglot()[random.permutation(1623)[:20, None], drawings]
        examples = list(chosen[:, :shots])
        classes = np.repeat(np.arange(20), 20 - shots)
        test = pictures.seen(np.concatenate(chosen[:, shots:]), classes, pictures.DEFAULT)
    else:
        examples, rest = pictures.draw_examples(seed, name, shots)
        test = pictures.test_set(name, False)
        if name in data.FOLDER_SETS:
            test = pictures.Seen(test.features[rest], test.classes[rest])
    best, labelled = decide(pictures.taught(examples, pictures.DEFAULT, seed), test.features)
    return float(labelled[best == test.classes].mean())


def rejection_draw(seed: int, shots: int) -> dict[str, float]:
    model = pictures.taught(pictures.draw_examples(seed, "mnist", shots)[0], pictures.DEFAULT, seed)
    noise = np.random.default_rng(seed).integers(0, 256, (100, 28, 28), np.uint8)
    blanks = np.arange(0, 256, 5, dtype=np.uint8)[:, None, None].repeat(28, 1).repeat(28, 2)
    shown = {
        "clothes": pictures.test_set("fashion-mnist", False),
        "objects": pictures.test_set("coil-20", False),
        "blanks and noise": pictures.seen([*noise, *blanks], [], pictures.DEFAULT),
    }
    return {name: 1 - decide(model, each.features)[1].mean() for name, each in shown.items()}


def rows(draws: int) -> Iterator[tuple[str, int, str]]:
    yield (
        "Weizmann, 5 classes against 5 strangers: AUROC",
        4 * draws,
        percent(run_draws(strangers_draw, 4 * draws)),
    )
    yield "`wave2` alone: walks and runs that get a label", 9, percent(run_draws(wave_draw, 9))
    kept = "Right answers that keep their label:"
    yield f"{kept} Weizmann, 1", draws, percent(run_draws(kept_actions_draw, draws))
    for (name, title), shots in product((NAMES | {"omniglot": "Omniglot"}).items(), (1, 5)):
        yield (
            f"{kept} {title}, {shots}",
            draws,
            percent(run_draws(kept_pictures_draw, draws, name, shots)),
        )
    for shots in (1, 5):
        results = run_draws(rejection_draw, draws, shots)
        for name in results[0]:
            yield f"MNIST, {shots}: {name} rejected", draws, percent(r[name] for r in results)


if __name__ == "__main__":
    print_table(
        ["Measure, examples a class", "Draws", "%"], rows(arguments(__doc__, 6).parse_args().draws)
    )
