"""Training against PyTorch, enrolling against the paper, and the int8 graph against float32."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import pictures, race
from benchmarks.images_size import sessions
from edgeshot import ImageRecognizer
from edgeshot.images.methods.method import OUTPUT_VARIANCE
from edgeshot.images.whole import features, training, vae

RECIPE = pictures.DEFAULT
Runners = dict[str, Callable[[], object]]


def train_with_torch(rows: np.ndarray, start: vae.Network) -> None:
    import torch

    torch.set_num_threads(1)
    layers = [
        [torch.tensor(part, requires_grad=True) for part in (layer[:-1], layer[-1])]
        for layer in start.layers
    ]
    encoder, posterior, expander, decoder = (
        (lambda x, w=w, b=b: torch.addmm(b, x, w)) for w, b in layers
    )
    optimizer = torch.optim.RMSprop(
        [p for layer in layers for p in layer], RECIPE.learning_rate, 0.9, foreach=True
    )
    data, minimums = torch.from_numpy(rows), torch.from_numpy(vae.activation_minimums(RECIPE))
    for _ in range(RECIPE.epochs):
        for batch in data[torch.randperm(len(data))].split(RECIPE.batch):
            mean, log_variance = posterior(encoder(batch).clamp(min=minimums)).chunk(2, 1)
            latent = mean + (log_variance / 2).exp() * torch.randn_like(mean)
            rebuilt = decoder(expander(latent).clamp(min=minimums))
            error = torch.nn.functional.mse_loss(rebuilt, batch, reduction="sum") / OUTPUT_VARIANCE
            loss = error + (mean.square() + log_variance.exp() - log_variance).sum()
            optimizer.zero_grad()
            (loss / (2 * len(batch))).backward()
            optimizer.step()


def one_class() -> Runners:
    random = np.random.default_rng(0)
    examples = next(pictures.batches(pictures.draw_examples(0, "mnist", 1)[0][0], RECIPE.side))
    rows = features.augmented(examples, RECIPE, random)
    start = vae.Network(training.initial_weights(rows, RECIPE, random), RECIPE)
    return {
        "edgeshot": partial(training.train, rows, RECIPE, random, start),
        "PyTorch": partial(train_with_torch, rows, start),
    }


def enrolling() -> Runners:
    example = pictures.draw_examples(0, "mnist", 1)[0][0][0]

    def enroll(recipe: str) -> None:
        ImageRecognizer(recipe=recipe).enroll("0", example)

    return {f"`{recipe}`": partial(enroll, recipe) for recipe in ("default", "paper")}


def graphs() -> Runners:
    return {name: run for name, (_, run) in sessions(100).items()}


RACES: dict[str, race.Race] = {
    "Training one class from the same start": one_class,
    "Enrolling one picture": enrolling,
    "One picture, 100 classes": graphs,
}

if __name__ == "__main__":
    race.run("benchmarks.images_speed")
