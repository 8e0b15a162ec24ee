"""A meter on a chip."""
