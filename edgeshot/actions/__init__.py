"""Actions in video: frame -> flow -> patches -> sparse codes -> histogram -> scores."""
