"""Of Keras's optimizers there are only the schedules. `tf.train` has the optimizers."""

from minigraph.api.keras.optimizers import schedules

__all__ = ["schedules"]
