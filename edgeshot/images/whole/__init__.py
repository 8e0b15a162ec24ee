"""MoVAE: one VAE for each class, how it is trained, and how it learns from unlabelled pictures."""
