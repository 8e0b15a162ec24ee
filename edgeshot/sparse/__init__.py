"""The paper's core: patches of 64 values -> sparse codes -> histograms -> scores and events.

It knows nothing of video. The export translates its kernels to C; see docs/kernels.md.
"""
