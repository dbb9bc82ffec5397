"""`contrib.tensorboard.plugins`."""

from minigraph.api.contrib.tensorboard.plugins import projector

__all__ = ["projector"]
