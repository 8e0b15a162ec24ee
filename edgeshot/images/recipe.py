"""The choices of the picture learner."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Real

from edgeshot.checks import one_of, whole_number
from edgeshot.errors import InputError
from edgeshot.images.default import DefaultMethod
from edgeshot.images.method import Method
from edgeshot.images.paper import PaperMethod

# The most that augmentation may be asked for.
MAX_DISTORTIONS = {"rotation": 180, "shift": 0.9, "zoom": 0.9, "shear": 0.9, "elastic": 0.9}


@dataclass(frozen=True)
class Recipe:
    """The defaults are the default recipe. docs/method.md explains both."""

    paper: bool = False  # pixels, a sigmoid output and Algorithm 1, in place of edges
    hidden: int = 32  # units of the encoder, and of the decoder
    linear: int = 24  # of them have no ReLU, and start as the principal components
    latent: int = 24
    measure: str = "pearson"  # of a picture against its reconstruction; or "rmse"

    samples: int = 256  # fewer examples than this are made up to it by augmentation
    rotation: float = 8.5  # degrees; like the next four, the most either way
    shift: float = 0.03  # of the picture's side
    zoom: float = 0.12
    shear: float = 0.15  # radians
    elastic: float = 0.045  # of the side
    flip: bool = False

    epochs: int = 3
    batch: int = 32
    learning_rate: float = 0.0001

    rounds: int = 20  # of generalization
    pool: int = 20_000  # a larger pool is sampled down to this, which bounds the memory
    psi: int = 3000  # Algorithm 1's unlabelled pictures a round

    def __post_init__(self) -> None:
        whole_number("paper", self.paper, range(2))
        whole_number("hidden", self.hidden, range(1, 4097))
        whole_number("latent", self.latent, range(1, 1025))
        whole_number("linear", self.linear, range(min(self.hidden, self.latent) + 1))
        whole_number("samples", self.samples, range(100_001))
        whole_number("epochs", self.epochs, range(100_001))
        for name in ("batch", "rounds", "pool", "psi"):
            whole_number(name, getattr(self, name), range(1, 100_001))
        one_of("measure", self.measure, dict.fromkeys(("pearson", "rmse")))
        for name, most in (MAX_DISTORTIONS | {"learning_rate": 0.9}).items():
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) <= most:
                raise InputError(f"{name} must be a number from 0 to {most}, not {value!r}")

    @property
    def method(self) -> Method:
        """The code that follows this recipe. No other place chooses between the two methods."""
        return PaperMethod() if self.paper else DefaultMethod()

    @property
    def side(self) -> int:
        """The working size: every picture is stretched to this square."""
        return self.method.side

    @property
    def inputs(self) -> int:
        return self.method.inputs


_UNAUGMENTED = Recipe(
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
    "paper": replace(_UNAUGMENTED, rotation=20, shift=0.1),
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
