"""The settings of a model of pictures."""

from dataclasses import dataclass
from numbers import Real

from edgeshot.common.checks import one_of, whole_number
from edgeshot.errors import InputError

# The largest value that a recipe may give each distortion.
MAX_DISTORTIONS = {"rotation": 180, "shift": 0.9, "zoom": 0.9, "shear": 0.9, "elastic": 0.9}
MAX_OTHERS = {"symmetry": 0.5, "jitter": 0.9, "rigidity": 1, "relit": 1, "learning_rate": 0.9}


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults are the recipe "default". A model file stores every field by its name."""

    paper: bool = False  # whether to use `PaperMethod` in place of `DefaultMethod`
    pretrained: bool = False  # or else `PretrainedMethod`

    # The default features.
    any_light: bool = True  # whether they allow for uneven light, night vision and black bars
    symmetry: float = 0.25  # the share of its mirror image that a solid subject is blended with

    # The VAE.
    hidden: int = 32  # hidden units in the encoder, and again in the decoder
    linear: int = 24  # how many of those have no ReLU, and start as principal components
    latent: int = 24  # dimensions of the latent
    measure: str = "pearson"  # how a reconstruction is scored: "pearson" or "rmse"

    # Augmentation. Each distortion is drawn uniformly, up to its limit in either direction.
    samples: int = 256  # distorted copies are added until a class has this many pictures
    rotation: float = 8.5  # in degrees
    shift: float = 0.03  # as a fraction of the side
    zoom: float = 0.12  # as a fraction, drawn separately for the width and the height
    shear: float = 0.15  # in radians
    elastic: float = 0.045  # how far the elastic warp moves a knot, as a fraction of the side
    flip: bool = False  # whether half of the copies are mirrored left to right
    jitter: float = 0.2  # more zoom and shift in a busy picture, whose subject is hard to place
    rigidity: float = 0.6  # the share of the distortion that a solid on a plain backdrop is spared
    relit: float = 0.2  # the share of the copies that are put into a shadow or other bad light

    # Training.
    epochs: int = 3
    batch: int = 32  # rows in a mini-batch
    learning_rate: float = 0.0001

    # Generalization, which is learning from unlabelled pictures.
    rounds: int = 20
    pool: int = 20_000  # more pictures than this are sampled down to it, which bounds the memory
    psi: int = 3000  # the pictures that the paper's Algorithm 1 considers in each round

    def __post_init__(self) -> None:
        whole_number("paper", self.paper, range(2))
        whole_number("pretrained", self.pretrained, range(1 if self.paper else 2))
        whole_number("any_light", self.any_light, range(2))
        whole_number("hidden", self.hidden, range(1, 4097))
        whole_number("latent", self.latent, range(1, 1025))
        whole_number("linear", self.linear, range(min(self.hidden, self.latent) + 1))
        whole_number("samples", self.samples, range(100_001))
        whole_number("epochs", self.epochs, range(100_001))
        for name in ("batch", "rounds", "pool", "psi"):
            whole_number(name, getattr(self, name), range(1, 100_001))
        one_of("measure", self.measure, dict.fromkeys(("pearson", "rmse")))
        for name, limit in (MAX_DISTORTIONS | MAX_OTHERS).items():
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) <= limit:
                raise InputError(f"{name} must be a number from 0 to {limit}, not {value!r}")
