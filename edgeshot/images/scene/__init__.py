"""Comparing two frames of one place. A frame is a picture at `planes.FRAME_SIDE`.

`places` says whether frames show one place, and where a thing stands in it. `cutting` serves the
models that cut their subject out of a ground, which is the frame of the empty scene. Both rest on
`comparing`, which finds where two frames differ.
"""
