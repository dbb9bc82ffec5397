"""The parts of `tf.keras` that graph code borrows. There are no Keras models or layers."""

from minigraph.api.keras import activations, backend, constraints, initializers, losses, optimizers, regularizers, utils

__all__ = ["activations", "backend", "constraints", "initializers", "losses", "optimizers", "regularizers", "utils"]
