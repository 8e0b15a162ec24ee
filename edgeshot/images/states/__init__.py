"""States: which of several ways one place looks. Start at `job.py`."""
