"""A model of actions on a chip."""
