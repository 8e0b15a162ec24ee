"""Drawn people, and training the network of `edgeshot/actions/network.npz` on them."""
