"""From a picture to its default features: its subject's edges and colours, in any light."""
