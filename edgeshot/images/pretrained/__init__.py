"""The recipe "pretrained": the same VAEs, over the features of a network that knows objects."""
