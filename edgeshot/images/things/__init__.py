"""Things: searching a frame for what was pointed at. Start at `job.py`."""
