"""Files, folders and arrays, as timed grey frames."""
