"""Reading a meter: a photo -> a row of cells -> each drum's position -> a reading.

A cell is the picture of one place of the row. `reader` is the entry point.
"""
