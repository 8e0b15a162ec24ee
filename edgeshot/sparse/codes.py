"""A patch's sparse code, packed as an entry of a histogram."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from edgeshot.kernels.annotations import U32
from edgeshot.kernels.integers import clamp
from edgeshot.kernels.jit import kernel
from edgeshot.sparse import histogram
from edgeshot.sparse.histogram import MIRRORED_BIT

# A patch's mass is |dot| / 2048, clamped to 1..31 so that 4,096 patches fit one bin's 17 bits.
MASS_SHIFT = 11
MAX_PATCH_MASS = 31

# A bin's 15 bits, from the top: the zone (4), the stored atom (9), the sign and MIRRORED_BIT.
ZONE_SHIFT = 11
ATOM_SHIFT = 2
NEGATIVE_BIT = 2


@kernel
def encode(zone: int, atom: int, product: int, mirrored: int) -> U32:
    """A patch's histogram entry, from its dot product with its atom."""
    flags = (NEGATIVE_BIT if product < 0 else 0) | (MIRRORED_BIT if mirrored else 0)
    mass = clamp(abs(product) >> MASS_SHIFT, 1, MAX_PATCH_MASS)
    return histogram.entry(zone << ZONE_SHIFT | atom << ATOM_SHIFT | flags, mass)


class Codes(NamedTuple):
    """The parts of histogram entries, each as an array."""

    zones: np.ndarray  # as the stored atom sees them, and so swapped where `mirrored`
    atoms: np.ndarray
    mirrored: np.ndarray
    signed_masses: np.ndarray


def decode(entries: np.ndarray) -> Codes:
    """The inverse of `encode`."""
    bins, masses = np.divmod(entries.astype(np.int64), 1 << histogram.MASS_BITS)
    return Codes(
        zones=bins >> ZONE_SHIFT,
        atoms=bins % (1 << ZONE_SHIFT) >> ATOM_SHIFT,
        mirrored=bins & MIRRORED_BIT > 0,
        signed_masses=np.where(bins & NEGATIVE_BIT, -masses, masses),
    )
