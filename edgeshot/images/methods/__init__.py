"""What a recipe chooses between: the features, their augmentation and the VAE's likelihood."""
