"""What the kinds of model share: the base recognizer, its results, settings and examples."""
