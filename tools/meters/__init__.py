"""Drawn meters, and the training of the reader's networks on them. `train` says how to run it."""
