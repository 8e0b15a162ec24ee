"""The default method, with the pretrained network's features in place of the edges."""

from __future__ import annotations

import numpy as np

from edgeshot.images.arrays import resizer, to_float_rgb, unit_length
from edgeshot.images.descriptors import edges, warp
from edgeshot.images.methods.default import DefaultMethod
from edgeshot.images.methods.method import Augmenter
from edgeshot.images.pretrained import weights

POOLED = 576  # the network's features. One more says whether the picture shows anything at all,
STRUCTURE_WEIGHT = 0.01  # and is kept too small to sway the VAEs


class PretrainedMethod(DefaultMethod):
    """It knows an object from other sides, and is poor at drawings and digits."""

    side = 160
    inputs = POOLED + 1
    has_jobs = sees_edges = False
    widest_margin = 0.24
    plain_tolerance, busy_tolerance = 0.2, 0.25  # `benchmarks.pretrained` measures their effect
    feature_steps = 30_000_000

    def features(self, rgb: np.ndarray) -> np.ndarray:
        """Return the positive part of the pooled features, at unit length, and the structure."""
        from edgeshot.images.pretrained.mobilenet import pooled  # onnx is slow to load

        shrinking = resizer(np.arange(self.side, dtype=np.float32), self.side, DefaultMethod.side)
        structure = edges.structure(super().features(shrinking @ rgb @ shrinking.T))
        objects = unit_length(np.maximum(pooled(rgb), 0))
        return np.concatenate([objects, STRUCTURE_WEIGHT * structure], 1)

    def fixed_weights(self) -> dict[str, np.ndarray]:
        return weights.weights()

    def adopt_fixed_weights(self, arrays: dict[str, np.ndarray]) -> None:
        weights.adopt(arrays)

    def lower_bounds(self) -> np.ndarray:
        return np.zeros(self.inputs, np.float32)

    def structure(self, features: np.ndarray) -> np.ndarray:
        return features[:, POOLED:] / STRUCTURE_WEIGHT

    def augmenter(self, pictures: np.ndarray, random: np.random.Generator) -> Augmenter:
        """Warp the whole picture."""

        def distorted(indices: np.ndarray) -> np.ndarray:
            rgb = to_float_rgb(pictures[indices])
            return self.features(warp.distorted(rgb, self.recipe, random))

        return distorted
