"""One class of pictures, what it is trained from, and training many classes in parallel."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from edgeshot.common.blas import one_thread
from edgeshot.common.checks import label_key
from edgeshot.images.recipe import Recipe
from edgeshot.images.whole import features
from edgeshot.images.whole.vae import Network
from edgeshot.model.album import Album

MAX_REPLAYED = 2000  # the most rows that are sampled from a teacher


@dataclass(frozen=True)
class PictureClass:
    """Everything that a model knows about one class.

    Unlabelled pictures are not kept. `teacher` is the network that last learnt from them, and
    whenever the class is retrained, samples from it take their place (generative replay).
    """

    album: Album  # its examples, at working size
    seed: int  # from its first label, so that a new label changes none of its answers
    network: Network
    teacher: Network | None = None  # None unless the class has learnt from unlabelled pictures
    adopted: int = 0  # how many unlabelled pictures it has learnt from
    threshold: float = 0.0  # a picture that scores under this is not given the class's label

    @property
    def examples(self) -> np.ndarray:
        """uint8, (examples, side, side, 3)."""
        return self.album.pictures


class Draft(NamedTuple):
    """A `PictureClass` that has yet to be trained."""

    album: Album
    seed: int
    teacher: Network | None = None
    adopted: int = 0

    @classmethod
    def of(cls, old: PictureClass, album: Album) -> Draft:
        """An existing class, with `album` as its examples."""
        return cls(album, old.seed, old.teacher, old.adopted)

    def with_network(self, network: Network) -> PictureClass:
        return PictureClass(self.album, self.seed, network, self.teacher, self.adopted)


class ClassSeed(NamedTuple):
    """What seeds the random numbers of one class."""

    model: int  # the model's seed
    label: int  # `PictureClass.seed`


@dataclass(frozen=True)
class TrainingSet:
    """Everything that one class is trained from, and so all that is sent to a parallel worker.

    `examples`, `teacher` and `adopted` are as in `PictureClass`.
    """

    recipe: Recipe
    seed: ClassSeed
    examples: np.ndarray
    teacher: Network | None = None
    adopted: int = 0

    def feature_rows(self) -> np.ndarray:
        """Return (rows, inputs): the augmented examples' features, then any teacher's samples."""
        random = np.random.default_rng([*self.seed, 0])
        rows = features.augmented(self.examples, self.recipe, random)
        if not self.teacher:
            return rows
        return np.concatenate([rows, replay(self.teacher, max(self.adopted, len(rows)), random)])

    def train(self, pool: np.ndarray | None = None, start: Network | None = None) -> Network:
        """Train a network on `feature_rows` and on `pool`, from new weights or from `start`'s.

        `pool` is the features of the unlabelled pictures that the class took, (pictures, inputs).
        """
        from edgeshot.images.whole.training import train  # so that only training loads numba

        with one_thread():
            rows = self.feature_rows()
            if pool is not None and len(pool):
                # Repeat a small pool, or the many augmented examples would outweigh it.
                copies = np.clip(len(rows) // len(pool), 1, self.recipe.method.max_pool_repeats)
                rows = np.concatenate([rows, *[pool] * copies])
            return train(rows, self.recipe, np.random.default_rng([*self.seed, len(rows)]), start)


class Generalized(NamedTuple):
    """The result of generalizing, with one entry for each class."""

    networks: list[Network]
    taken: list[int]  # how many unlabelled pictures the class learnt from


def replay(teacher: Network, count: int, random: np.random.Generator) -> np.ndarray:
    """Sample the features of `count` pictures, or MAX_REPLAYED if that is fewer, from a teacher."""
    shape = min(count, MAX_REPLAYED), teacher.recipe.latent
    return teacher.decode(random.standard_normal(shape, np.float32))


def class_seed(label: str) -> int:
    """Seed a class by its label, so that its network does not depend on the other classes."""
    digest = hashlib.sha256(label_key(label).encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8], "little")


def train_all(jobs: Iterable[tuple[Any, ...]], progress: Callable[[int], object]) -> list[Network]:
    """Call `TrainingSet.train(*job)` for each job, and return the networks in the same order.

    The jobs run on threads, unless `joblib.parallel_config` says otherwise. `progress` is called
    with the number that are done.
    """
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
