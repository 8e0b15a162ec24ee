"""Frames -> working frames -> flow fields -> patches, offered to a bag of `sparse`.

A module with a `.c` beside it gives the same bytes on a chip.
"""
