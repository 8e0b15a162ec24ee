"""Frames -> working frames -> flow fields -> patches, offered to a bag of `sparse`.

The export translates its kernels to C; see docs/kernels.md.
"""
