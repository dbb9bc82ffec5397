"""The parts of `tf.distribute` that TensorFlow calls experimental."""

from minigraph.api.distribute.strategies import CentralStorageStrategy
from minigraph.api.distribute.strategy import ValueContext

__all__ = ["CentralStorageStrategy", "ValueContext"]
