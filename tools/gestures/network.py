"""The network as PyTorch trains it."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from edgeshot.motion.agreement import EVEN_VALUES
from edgeshot.motion.lookback import STEP_FEATURES
from edgeshot.motion.planes import PLANES
from edgeshot.sparse.state import VECTOR_VALUES
from tools.gestures.filming import GUESSED
from tools.gestures.movements import GAITS
from tools.networks import block


class Network(nn.Module):
    """Each step's planes become a row of features, and those rows become one vector."""

    def __init__(self) -> None:
        super().__init__()
        self.each_step = nn.Sequential(
            block(PLANES, 32, (3, 3), 2, (1, 1)),
            block(32, 48, (3, 3), 2, (1, 1)),
            block(48, 48, (3, 3), 1, (1, 1)),
            block(48, 64, (3, 3), 2, (1, 1)),
            block(64, STEP_FEATURES, (4, 4), 1, (0, 0)),
        )
        self.over_time = nn.Sequential(
            block(STEP_FEATURES, 128, (3, 1), 1, (1, 0)),
            block(128, 128, (3, 1), 1, (1, 0)),
            block(128, 192, (3, 1), 1, (1, 0)),
        )
        self.pooled = block(192, 192, (1, 1), 1, (0, 0))
        self.vector = nn.Conv2d(192, VECTOR_VALUES, 1)
        # These two only help it to learn. The kinds are a chore, and each gait.
        self.joints = nn.Conv2d(128, 2 * len(GUESSED), 1)
        self.kinds = nn.Conv2d(192, 1 + len(GAITS), 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`planes` is clips x steps x rows x columns x PLANES."""
        steps = self.each_step(planes.flatten(0, 1).permute(0, 3, 1, 2))
        early = self.over_time[0](steps.reshape(*planes.shape[:2], 1, -1).permute(0, 3, 1, 2))
        pooled = self.pooled(self.over_time[1:](early).amax(2, keepdim=True))
        joints = self.joints(early)[..., 0].transpose(1, 2).unflatten(2, (-1, 2))
        vectors = nn.functional.normalize(self.vector(pooled).flatten(1).float())
        return vectors, joints.float(), self.kinds(pooled).flatten(1).float()


def mirrored(vectors: Tensor) -> Tensor:
    """The vectors of the mirror images."""
    return torch.cat([vectors[:, :EVEN_VALUES], -vectors[:, EVEN_VALUES:]], dim=1)
