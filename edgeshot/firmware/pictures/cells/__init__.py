"""The firmware of a model of states, things or defects. Each has a C file of its name."""
