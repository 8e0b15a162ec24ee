"""Drawn figures, marks and digits: for the demo, the priors, a meter's training and the tests."""
