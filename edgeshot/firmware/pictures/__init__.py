"""A model of pictures on a chip."""
