"""The coder, the update and the whole pipeline, against their peers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from benchmarks import race
from benchmarks.data import weizmann
from benchmarks.weizmann import split, taught
from edgeshot.actions.core import Core
from edgeshot.kernels.jit import kernel
from edgeshot.kernels.layout import new_record
from edgeshot.sparse import coder, learning
from edgeshot.sparse.state import (
    ATOMS,
    INDEX_BITS,
    MAX_PASSES,
    MINI_BATCH,
    PATCH_VALUES,
    Header,
    Learnt,
    Workspace,
)

PATCHES = 405
IVF_SETTINGS = (16, 2), (32, 3), (64, 6)  # its lists, and how many of them it searches
FLOW_SIZE = 94, 75  # as many pixels as the window in which edgeshot finds a mover's flow
Runners = dict[str, Callable[[], object]]


def problem() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Unit atoms and patches as float32, and the same as int8."""
    random = np.random.default_rng(0)
    atoms = random.standard_normal((ATOMS, PATCH_VALUES), np.float32)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    patches = random.integers(-100, 100, (PATCHES, PATCH_VALUES), np.int8)
    return atoms, patches.astype(np.float32), np.rint(127 * atoms).astype(np.int8), patches


def onnx_coder(atoms: np.ndarray, patches: np.ndarray) -> Callable[[], object]:
    import onnxruntime
    from onnx import helper, numpy_helper

    product = "MatMul" if atoms.dtype == np.float32 else "MatMulInteger"
    constants = {"atoms": atoms.T.copy()}
    if patches.dtype == np.uint8:
        constants["zero"] = np.array(128, np.uint8)
    nodes = [
        helper.make_node(product, ["patches", *constants], ["dots"]),
        helper.make_node("Abs", ["dots"], ["sizes"]),
        helper.make_node("ArgMax", ["sizes"], ["best"], axis=1),
    ]
    kind = helper.np_dtype_to_tensor_dtype(patches.dtype)
    graph = helper.make_graph(
        nodes,
        "coder",
        [helper.make_tensor_value_info("patches", kind, patches.shape)],
        [helper.make_empty_tensor_value_info("best")],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return partial(session.run, None, {"patches": patches})


def real_problem() -> tuple[Core, np.ndarray]:
    """A core that has learnt ten classes, and patches of other clips, each before its mirror image.

    It stores 512 atoms. The other half of the dictionary is searched by way of the mirror images.
    """
    enrolled, tested = split(0, 1)
    core, seen = taught(enrolled).snapshot("be measured").core, []
    for clips in tested.values():
        core.begin(training=False)
        for time_ms, frame in clips[0].timed_frames():
            core.push(frame, time_ms)
            seen.append(core.workspace.pairs.reshape(-1, 2 * PATCH_VALUES).copy())
    pairs = np.unique(np.concatenate(seen), axis=0)
    chosen = np.random.default_rng(0).choice(pairs[pairs.any(axis=1)], PATCHES, replace=False)
    return core, chosen.reshape(-1, PATCH_VALUES)


@kernel
def probe_each(learnt: Learnt, workspace: Workspace, pairs: np.ndarray, keys: np.ndarray) -> None:
    for row in range(0, len(pairs), 2):
        coder.search_pair(learnt, workspace, pairs[row : row + 2], workspace.keys)
        keys[row], keys[row + 1] = workspace.keys[0], workspace.keys[1]


def coding() -> Runners:
    """A search that prunes is named with the share of patches for which it finds the best atom."""
    import faiss
    import spams
    from sklearn.linear_model import orthogonal_mp_gram

    core, small_patches = real_problem()
    small_atoms = core.learnt.atoms
    atoms, patches = small_atoms.astype(np.float32), small_patches.astype(np.float32)
    units = atoms / np.linalg.norm(atoms, axis=1, keepdims=True)
    transposed, gram, signed = atoms.T.copy(), units @ units.T, np.concatenate([atoms, -atoms])
    keys, dots = np.empty(len(patches), np.int32), patches @ transposed
    best = np.abs(dots).reshape(PATCHES, -1).max(axis=1)
    unsigned = (small_patches.astype(int) + 128).astype(np.uint8)  # fast, and inexact on AVX2

    def recall(found: np.ndarray) -> str:
        return f"{np.mean(found.reshape(PATCHES, 2).max(axis=1) == best):.1%}"

    def faiss_search(index: faiss.Index) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
        index.train(signed)  # its search has no absolute value
        index.add(signed)
        return partial(index.search, patches, 1)

    pruned = partial(probe_each, core.learnt, core.workspace, small_patches, keys)
    pruned()
    name = coder.INSTRUCTION_SET.name if coder.INSTRUCTION_SET else "plain"
    runners: Runners = {
        f"edgeshot ({name}), pruned: {recall(keys >> INDEX_BITS)}": pruned,
        "edgeshot, with `probes=0`": lambda: coder.search(small_atoms, small_patches, keys),
        "numpy GEMM": lambda: np.abs(np.matmul(patches, transposed, dots), dots).argmax(axis=1),
        "onnxruntime, float": onnx_coder(atoms, patches),
        "onnxruntime, int8": onnx_coder(small_atoms, small_patches),
        "onnxruntime, uint8 x int8": onnx_coder(small_atoms, unsigned),
        "faiss, flat": faiss_search(faiss.IndexFlatIP(PATCH_VALUES)),
    }
    for lists, probes in IVF_SETTINGS:
        index = faiss.index_factory(PATCH_VALUES, f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT)
        faiss.extract_index_ivf(index).nprobe = probes
        search = faiss_search(index)
        runners[f"faiss IVF, {probes} of {lists} lists: {recall(search()[0])}"] = search
    return runners | {
        "SPAMS": lambda: spams.omp(patches.T, units.T, L=1, eps=0.0, numThreads=1),
        "scikit-learn": lambda: orthogonal_mp_gram(gram, units @ patches.T, n_nonzero_coefs=1),
    }


def learn_with_numpy(atoms: np.ndarray, patches: np.ndarray) -> None:
    """The same update, touching only the atoms that a batch uses."""
    atoms, sums = atoms.copy(), atoms.copy()
    for _ in range(MAX_PASSES):
        for start in range(0, PATCHES, MINI_BATCH):
            batch = patches[start : start + MINI_BATCH]
            dots = batch @ atoms.T
            best = np.abs(dots).argmax(axis=1)
            same_atom = best[:, None] == best
            moved = sums[best] + (same_atom * dots[np.arange(len(batch)), best]) @ batch
            sums[best] = moved
            atoms[best] = moved / np.linalg.norm(moved, axis=1, keepdims=True)


def updating() -> Runners:
    import spams

    atoms, patches, small_atoms, small_patches = problem()
    (header := new_record(Header)[0])["random"] = 1

    def ours() -> None:
        learnt, weights = small_atoms.copy(), np.ones(ATOMS, np.uint32)
        for _ in range(MAX_PASSES):  # one at a time, so that it cannot stop early
            learning.learn(header, learnt, weights, small_patches, 1)

    batches = MAX_PASSES * PATCHES // MINI_BATCH
    settings = {"mode": 3, "lambda1": 1, "batchsize": MINI_BATCH, "iter": batches, "clean": False}
    return {
        "edgeshot": ours,
        "vectorised numpy": lambda: learn_with_numpy(atoms, patches),
        "`spams.trainDL`": lambda: spams.trainDL(
            patches.T, D=atoms.T, numThreads=1, verbose=False, **settings
        ),
    }


def pipeline() -> Runners:
    """Farneback gets the frames that edgeshot looks at, which is every second one.

    It runs on those frames as edgeshot is given them, and on frames shrunk to the pixels in which
    edgeshot finds its flow. That shrinking is timed for edgeshot, and not for Farneback.
    """
    model = taught(split(0, 1)[0])
    clips = [clips[0] for clips in weizmann().values()]
    given = [[frame for _, frame in clip.timed_frames(Core.GAP_MS)] for clip in clips]
    shrunk = [
        [cv2.resize(frame, FLOW_SIZE, interpolation=cv2.INTER_AREA) for frame in frames]
        for frames in given
    ]

    def farneback(
        footage: list[list[np.ndarray]], levels: int, window: int, iterations: int
    ) -> None:
        flow = np.zeros((*footage[0][0].shape, 2), np.float32)
        for frames in footage:
            for one, other in pairwise(frames):
                cv2.calcOpticalFlowFarneback(
                    one, other, flow, 0.5, levels, window, iterations, 5, 1.1, 0
                )

    runners: Runners = {"edgeshot, frames to label": lambda: model.predict_many(clips)}
    for footage in (shrunk, given):
        height, width = footage[0][0].shape
        name = f"Farneback flow on {width}x{height}, every second frame"
        runners[f"{name}: no pyramid, one iteration"] = partial(farneback, footage, 0, 5, 1)
        runners[f"{name}: OpenCV's tutorial settings"] = partial(farneback, footage, 3, 15, 3)
    return runners


RACES: dict[str, race.Race] = {
    "Coding 405 patches": coding,
    "Learning 405 patches for 10 passes": updating,
    "Ten Weizmann clips": pipeline,
}

if __name__ == "__main__":
    race.run("benchmarks.actions_speed")
