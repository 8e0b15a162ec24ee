"""The paper's core: patches of 64 values -> sparse codes -> histograms -> scores and events.

It knows nothing of video. Its kernels are translated to C for a chip, except those marked `tuned`.
"""
