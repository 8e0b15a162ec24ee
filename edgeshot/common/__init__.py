"""Checks of arguments, and safe text and time, for every other package."""
