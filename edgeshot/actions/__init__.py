"""Actions in video: `ActionRecognizer`, over the kernels of `motion` and `sparse`."""
