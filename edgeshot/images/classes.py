"""A class of pictures, and training many of them at once."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from edgeshot.checks import label_key
from edgeshot.images import features
from edgeshot.images.blas import one_thread
from edgeshot.images.vae import Network

if TYPE_CHECKING:
    from edgeshot.images.recipe import Recipe

MAX_REPLAYED = 2000
Progress = Callable[[float], object]  # told the share of the work that is done


@dataclass(frozen=True)
class PictureClass:
    """Unlabelled pictures are not kept: `teacher`, the network that learnt them, stands in."""

    examples: np.ndarray  # uint8, examples x side x side x 3
    network: Network
    teacher: Network | None = None
    adopted: int = 0  # unlabelled pictures
    threshold: float = 0.0


@dataclass(frozen=True)
class TrainingSet:
    """All that one class is trained from, and so all that a worker needs."""

    recipe: Recipe
    seed: tuple[int, int]
    examples: np.ndarray
    teacher: Network | None = None
    adopted: int = 0

    def feature_rows(self) -> np.ndarray:
        """The augmented examples' features, and draws from the teacher."""
        random = np.random.default_rng([*self.seed, 0])
        rows = features.augmented(self.examples, self.recipe, random)
        if not self.teacher:
            return rows
        count = min(max(self.adopted, len(rows)), MAX_REPLAYED)
        latent = random.standard_normal((count, self.recipe.latent), np.float32)
        return np.concatenate([rows, self.teacher.decode(latent)])

    def train(self, pool: np.ndarray | None = None, start: Network | None = None) -> Network:
        """On `feature_rows`, and on these features of unlabelled pictures."""
        from edgeshot.images.training import train  # loads numba, which recognising does without

        with one_thread():
            rows = self.feature_rows()
            if pool is not None and len(pool):
                # A few real pictures must not be drowned by the many copies of the examples.
                copies = np.clip(len(rows) // len(pool), 1, self.recipe.method.max_pool_repeats)
                rows = np.concatenate([rows, *[pool] * copies])
            return train(rows, self.recipe, np.random.default_rng([*self.seed, len(rows)]), start)


class Generalized(NamedTuple):
    """The result of generalizing, with one entry for each class."""

    networks: list[Network]
    taken: list[int]  # how many unlabelled pictures the class learnt from


def class_seed(seed: int, label: str) -> tuple[int, int]:
    """From the label, so that a class's network does not depend on which others are enrolled."""
    digest = hashlib.sha256(label_key(label).encode(errors="surrogatepass")).digest()
    return seed, int.from_bytes(digest[:8], "little")


def train_all(jobs: Iterable[tuple[Any, ...]], progress: Callable[[int], object]) -> list[Network]:
    """`TrainingSet.train(*job)` for each: on threads, or as `joblib.parallel_config` says."""
    from joblib import Parallel, delayed, parallel

    backend, workers = parallel.get_active_backend()
    results = "generator" if backend.supports_return_generator else "list"
    networks = []
    with one_thread():
        run = Parallel(workers or -1, prefer="threads", return_as=results)
        for network in run(delayed(TrainingSet.train)(*job) for job in jobs):
            networks.append(network)
            progress(len(networks))
    return networks
