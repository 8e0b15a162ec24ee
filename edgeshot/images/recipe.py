"""The named recipes for pictures, and the method that each one chooses."""

from __future__ import annotations

from dataclasses import dataclass, replace

from edgeshot.images.hyperparameters import Hyperparameters
from edgeshot.images.methods.default import DefaultMethod
from edgeshot.images.methods.method import Method
from edgeshot.images.methods.paper import PaperMethod
from edgeshot.images.pretrained.method import PretrainedMethod


@dataclass(frozen=True)
class Recipe(Hyperparameters):
    """Hyperparameters, with the method that they choose. docs/method.md explains the named ones."""

    @property
    def name(self) -> str:
        """Its key in RECIPES, or "custom"."""
        names = {recipe: name for name, recipe in [*RECIPES.items(), *_OF_VERSION_1.items()]}
        return names.get(self, "custom")

    @property
    def method(self) -> Method:
        """The code that follows this recipe."""
        if self.pretrained:
            return PretrainedMethod(self)
        return PaperMethod(self) if self.paper else DefaultMethod(self)

    @property
    def side(self) -> int:
        """The working size: every picture is stretched to this square."""
        return self.method.side

    @property
    def inputs(self) -> int:
        """The number of features of one picture."""
        return self.method.inputs


_EVEN_LIGHT = Recipe(any_light=False, symmetry=0, jitter=0, rigidity=0, relit=0)
# The MoVAE paper's settings (section 4), before each data set's augmentation is added.
_UNAUGMENTED = replace(
    _EVEN_LIGHT,
    paper=True,
    hidden=256,
    linear=0,
    latent=50,
    samples=500,
    rotation=0,
    shift=0,
    zoom=0,
    shear=0,
    elastic=0,
    epochs=40,
    batch=100,
    learning_rate=0.001,
    rounds=10,
    pool=60_000,
)
RECIPES = {
    "default": Recipe(),
    "pretrained": Recipe(pretrained=True, samples=48, zoom=0.2, elastic=0, flip=True, pool=5000),
    "paper": replace(_UNAUGMENTED, rotation=10, shift=0.05),
    "paper-fashion": replace(_UNAUGMENTED, flip=True, zoom=0.05),
    "paper-omniglot": replace(
        _UNAUGMENTED,
        hidden=784,
        latent=100,
        samples=10_000,
        rotation=20,
        shift=0.2,
        zoom=0.2,
        shear=0.2,
        epochs=50,
    ),
}
# What these names mean in a model of format version 1.
_OF_VERSION_1 = {"default": _EVEN_LIGHT, "paper": replace(_UNAUGMENTED, rotation=20, shift=0.1)}
