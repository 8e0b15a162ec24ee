"""Small networks in int8, whose layers are data. They know nothing of what they are shown."""
