"""Learn the prior dictionary from rendered clips, and write edgeshot/actions/prior.npy.

    python -m tools.make_prior

Patches are clustered twice: into 16 groups, each with a centroid, and each group into 32 atoms.
A small board can then search only the groups whose centroids match best.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from edgeshot.actions.core import Core
from edgeshot.actions.held import PRIOR
from edgeshot.actions.recipe import WHOLE_FRAME
from edgeshot.motion.patches import mirror
from edgeshot.sparse.coder import ATOM_NORM
from edgeshot.sparse.state import ATOMS, GROUPS
from edgeshot.synthetic.figures import MOVES, render

FIGURES = 24
FIRST_SEED = 10_000  # clear of the seeds that the demo and the tests render
STATURES = (0.35, 0.45, 0.55, 0.7)
ROUNDS = 25


def rendered_patches() -> np.ndarray:
    """The training patches that the core takes from each move of each figure."""
    core = Core(replace(WHOLE_FRAME, scales=1, training_patches=1000), capacity=1, seed=0)
    taken = []
    for figure in range(FIGURES):
        for index, move in enumerate(MOVES):
            seed = FIRST_SEED + figure * len(MOVES) + index
            clip = render(move, seed, stature=STATURES[figure % len(STATURES)])
            core.begin(training=True)
            for time_ms, frame in clip.timed_frames():
                core.push(frame, time_ms)
            taken.append(core.scratch.training_patches[: core.patch_count()].copy())
    return np.concatenate(taken)


def with_mirror_images(patches: np.ndarray) -> np.ndarray:
    """N x 2 x 64. The core mirrors a patch to suit the prior in use, which sorting undoes."""
    pairs = np.stack([patches, patches], axis=1)
    for pair in pairs:
        mirror(pair[0], pair[1])
        pair[:] = sorted(pair.tolist())
    return pairs.astype(np.float64)


def assign(pairs: np.ndarray, atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's best atom, and the patch, mirrored if that is what matched."""
    sizes = np.abs(pairs @ atoms.T).reshape(len(pairs), -1)
    mirrored, atom = np.divmod(sizes.argmax(axis=1), len(atoms))
    return atom, pairs[np.arange(len(pairs)), mirrored]


def cluster(pairs: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Unit atoms from batch dictionary learning with k = 1, the most used first."""
    atoms = pairs[random.choice(len(pairs), count, replace=False), 0]
    for _ in range(ROUNDS):
        atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
        atom, patches = assign(pairs, atoms)
        np.add.at(atoms, atom, patches * (patches * atoms[atom]).sum(axis=1, keepdims=True))
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    return atoms[np.argsort(-np.bincount(atom, minlength=count), kind="stable")]


def main() -> None:
    random = np.random.default_rng(0)
    pairs = with_mirror_images(rendered_patches())
    centroids = cluster(pairs, GROUPS, random)
    group, patches = assign(pairs, centroids)
    groups = [
        cluster(patches[group == index, None], ATOMS // 2 // GROUPS, random)
        for index in range(GROUPS)
    ]
    prior = np.concatenate([centroids[:, None], groups], axis=1)
    np.save(PRIOR, np.rint(prior * ATOM_NORM).astype(np.int8))
    print(f"{PRIOR.name}: {prior.shape}, from {len(pairs):,} patches")


if __name__ == "__main__":
    main()
