"""Defects: whether every part of a picture is as in some good one. Start at `job.py`."""
