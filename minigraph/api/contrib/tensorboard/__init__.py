"""`contrib.tensorboard`."""

from minigraph.api.contrib.tensorboard import plugins

__all__ = ["plugins"]
