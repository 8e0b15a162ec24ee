"""Recognising pictures with one variational autoencoder (VAE) for each class.

A picture becomes a row of features, each class's VAE reconstructs that row, and the class with the
closest reconstruction wins. "The MoVAE paper" in these modules is Mocanu and Mocanu, "One-Shot
Learning using Mixture of Variational Autoencoders: a Generalization Learning approach" (AAMAS
2018). `recognizer` is the entry point, and `methods` has the steps that a recipe chooses.
"""
