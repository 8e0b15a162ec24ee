"""The paper's core: patches of 64 values -> sparse codes -> histograms -> scores and events.

It knows nothing of video. A module with a `.c` beside it gives the same bytes on a chip.
"""
