"""Frames -> working frames -> flow fields -> patches, offered to a bag of `sparse`.

Its kernels are translated to C for a chip, except those marked `tuned`.
"""
