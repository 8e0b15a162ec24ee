"""Slow, obvious versions of the kernels, in plain Python and numpy."""
