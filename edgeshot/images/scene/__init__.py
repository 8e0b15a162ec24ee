"""Things before a fixed camera: learning what the empty scene looks like, and what is new in it.

A frame is a picture at `planes.FRAME_SIDE`, and the ground is the frame of the empty scene.
`finding` is the entry point. `ground` works the ground out from examples, `comparing` finds where
a frame differs from it, and `view` cuts that out as the small picture that the features describe.
"""
