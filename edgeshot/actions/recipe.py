"""The choices of the action core, and the sizes that no recipe changes."""

from __future__ import annotations

from dataclasses import dataclass, fields

from edgeshot.checks import whole_number

PATCH_VALUES = 64  # 2 moments x 4 x 4 cells x (rightward, downward) flow
ATOMS = 1024
GROUPS = 16  # the stored atoms form this many equal runs, each with a centroid
CELL = 3  # working pixels along a cell's side
TICK_MS = 64  # the core looks at a frame when this long has passed since the last one
SCORE_MS = 150  # and, in an endless stream, scores its window this often
MINI_BATCH = 50
MAX_PASSES = 10
CAPACITIES = range(1, 4097)
DEFAULT_CAPACITY = 100

# The area of each scale's working frame, in sixteenths of `Recipe.cells`. An example is also
# enrolled at 3/4 and 4/3 of its size, so that a farther or nearer actor still matches.
SCALE_SIXTEENTHS = (16, 9, 28)


@dataclass(frozen=True)
class Recipe:
    """The default learner. A budget lowers these values; see `budget.CUTS`."""

    scales: int = 3  # sizes at which an example is enrolled
    cells: int = 720  # in the working frame, whatever its aspect
    frame_pixels: int = 0  # of the incoming frame; larger ones are shrunk to it. 0: no limit
    reach: int = 6  # working pixels that block matching looks sideways, and half that vertically
    matches_per_second: int = 6000  # cells whose displacement is searched for
    patches_per_second: int = 6000
    atoms: int = ATOMS  # half are stored; the rest are their mirror images
    probes: int = 0  # groups searched for a patch, chosen by their centroids. 0: search every atom
    sample: int = 4096  # patches of a clip that its histogram is made of
    bins: int = 512  # kept of an example's histogram
    training_patches: int = 405  # patches of an example that the dictionary learns from
    passes: int = MAX_PASSES  # over the training_patches, at most. 0 freezes the dictionary

    def __post_init__(self) -> None:
        # Kernels do not check bounds, so nothing outside these ranges may reach them.
        allowed = {
            "scales": range(1, len(SCALE_SIXTEENTHS) + 1),
            "cells": range(100, 4097),
            "frame_pixels": range(1 << 27),
            "reach": range(7),
            "matches_per_second": range(100, 100_001),
            "patches_per_second": range(100, 100_001),
            "atoms": range(64, ATOMS + 1, 64),
            "probes": range(2 * GROUPS + 1),
            "sample": range(MINI_BATCH, 4097),
            "bins": range(16, 4097),
            "training_patches": range(1, 4097),
            "passes": range(MAX_PASSES + 1),
        }
        for field in fields(self):
            whole_number(field.name, getattr(self, field.name), allowed[field.name])

    def scale_cells(self) -> list[int]:
        """The cells in each scale's working frame. Recognition uses the first alone."""
        return [self.cells * share // 16 for share in SCALE_SIXTEENTHS[: self.scales]]


@dataclass(frozen=True)
class PaperRecipe:
    """The method as published. The paper gives no value for the last two."""

    frame_pixels: int = 180 * 144
    patches: int = 405  # the strongest of a clip
    passes: int = MAX_PASSES
    least_energy: int = 6400  # of a patch: the sum of its squared differences
    count_deviation: int = 400  # of the Gaussian on the difference in patch count

    def __post_init__(self) -> None:
        whole_number("frame_pixels", self.frame_pixels, range(64, 1 << 27))
        whole_number("patches", self.patches, range(1, 513))
        whole_number("passes", self.passes, range(MAX_PASSES + 1))
        whole_number("least_energy", self.least_energy, range(1, 1 << 20))
        whole_number("count_deviation", self.count_deviation, range(1, 1 << 20))


RECIPES: dict[str, Recipe | PaperRecipe] = {"default": Recipe(), "paper": PaperRecipe()}
