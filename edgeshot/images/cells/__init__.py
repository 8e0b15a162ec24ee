"""What states, things and defects share: a picture as a grid of cells, in kernels."""
