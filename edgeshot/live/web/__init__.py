"""The web page of `edgeshot serve`: its server, its access checks, its state and its files."""
