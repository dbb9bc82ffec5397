"""The parts of `tf.distribute` that TensorFlow calls experimental."""

from minigraph.api.distribute.strategies import CentralStorageStrategy
from minigraph.api.distribute.strategy import ValueContext
from minigraph.api.distribute.workers import CollectiveCommunication, MultiWorkerMirroredStrategy

__all__ = ["CentralStorageStrategy", "CollectiveCommunication", "MultiWorkerMirroredStrategy", "ValueContext"]
