"""What a method of learning pictures must supply, over the shared VAE code.

There are three, in `default`, `paper` and `pretrained`. `Recipe.method` chooses one.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgeshot.images.hyperparameters import Hyperparameters

# Takes indices of examples, (copies,), and returns the features of one randomly distorted copy of
# each, (copies, inputs).
Augmenter = Callable[[np.ndarray], np.ndarray]
# The variance of a linear output's Gaussian. Detail that varies less is not worth reconstructing.
OUTPUT_VARIANCE = 0.001


class Likelihood(NamedTuple):
    """The decoder's output distribution, p(x|z) in equation 2 of the MoVAE paper.

    The activation must be the distribution's canonical one: none for a Gaussian, or a sigmoid for
    a Bernoulli. The gradient of the loss with respect to the last layer's outputs is then
    (reconstruction - input) / dispersion.
    """

    activation: Callable[[np.ndarray], np.ndarray] | None  # None leaves the output linear
    dispersion: float  # a Gaussian's variance; 1 for a Bernoulli

    def mean(self, outputs: np.ndarray) -> np.ndarray:
        """Turn the last layer's outputs into the reconstruction, of the same shape."""
        return self.activation(outputs) if self.activation else outputs


class Method(ABC):
    """The steps in which the methods differ. A method has no state but its recipe."""

    side: int  # the working size: every picture is stretched to side x side pixels
    likelihood: Likelihood  # the VAE's output activation and reconstruction loss
    max_pool_repeats: int  # how often an unlabelled picture may appear in one epoch
    weights_must_fit_file: bool  # whether enrolling refuses networks that are too large to save
    finds_scenes: bool  # whether it keeps frames of pictures that show a place; see `scene`
    has_jobs = False  # whether its model may look for states, things or defects instead
    widest_margin: float  # see `margin`
    sees_edges = False  # whether its features begin with the histograms of `edges`
    feature_steps = 3_000_000  # operations for one picture's features, estimated from the code

    def __init__(self, recipe: Hyperparameters) -> None:
        self.recipe = recipe

    @property
    @abstractmethod
    def inputs(self) -> int:
        """The number of features of one picture."""

    @abstractmethod
    def features(self, rgb: np.ndarray) -> np.ndarray:
        """Turn float pictures from 0 to 1, (pictures, 3, side, side), into (pictures, inputs).

        The ONNX graph is traced from this, so it may use only what `graph.tracing.Tensor` has.
        """

    @abstractmethod
    def lower_bounds(self) -> np.ndarray:
        """Return a value that each feature never goes under, (inputs,)."""

    def margin(self, classes: int) -> float:
        """Return by how much a label must beat the next class; see `Prediction.by_thresholds`.

        The more classes there are, the more ways there are to be wrong, and the wider it is.
        """
        return round(self.widest_margin * (1 - 1 / max(classes, 1)), 4)

    def fixed_weights(self) -> dict[str, np.ndarray]:
        """Return the arrays that `features` needs, by name, for a model file to carry."""
        return {}

    def adopt_fixed_weights(self, arrays: dict[str, np.ndarray]) -> None:
        """Take them from a model file. Raises ValueError unless they are sound."""
        if arrays:
            raise ValueError("it has weights that its recipe does not use")

    def score_factor(self, features: np.ndarray) -> np.ndarray:
        """Return what the scores of (pictures, inputs) are multiplied by, (pictures, 1).

        The ONNX graph is traced from this too.
        """
        return 0 * features[:, :1] + 1

    @abstractmethod
    def augmenter(self, pictures: np.ndarray, random: np.random.Generator) -> Augmenter:
        """Prepare to distort uint8 `pictures`, (pictures, side, side, 3), as the recipe says."""

    @abstractmethod
    def learning_rate_factor(self, step: int, steps: int) -> float:
        """Return what the recipe's learning rate is multiplied by at `step`, from 1 to `steps`."""

    @abstractmethod
    def uncalibrated_threshold(self, examples: np.ndarray, adopted: int, is_strict: bool) -> float:
        """Return the class's threshold for a model that has no background pictures.

        It has these `examples`, and has `adopted` that many unlabelled pictures. A model
        `is_strict` if the camera is fixed, or if no other class is there to be nearly as close.
        """
