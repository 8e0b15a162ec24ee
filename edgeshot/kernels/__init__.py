"""Functions that run under numba here and as C on a chip, and the fixed memory that they use."""
