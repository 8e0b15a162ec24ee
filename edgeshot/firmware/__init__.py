"""The C99 runtime: its export, its blobs, and running it on an emulated board.

Each kind of model has a package here, with its public calls in C, and the modules `program`, `blob`
and `emulation`.
"""
