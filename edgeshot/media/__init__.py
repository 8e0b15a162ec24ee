"""Reads files, folders and arrays as timed frames or as pictures."""
