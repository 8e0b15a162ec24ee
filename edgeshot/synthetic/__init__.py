"""Drawn figures and marks, for the demo, the prior dictionary and the tests."""
