"""Reading a meter: a photo -> its row's cells and its dials -> their positions -> a reading.

A cell is the picture of one place of the row. `reader` is the entry point, and `kernels` is all
that also runs on a chip.
"""
