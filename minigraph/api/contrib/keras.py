"""`contrib.keras`: the old home of `tf.keras`."""

from minigraph.api import keras as _keras
from minigraph.api.keras import *  # noqa: F403

__all__ = _keras.__all__
