"""Picture -> features -> one VAE a class -> scores."""
