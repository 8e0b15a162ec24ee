"""The reader's kernels, which give the same bytes here and on a chip. `reading` comes first."""
