"""Sessions, and all that they keep: variables, compiled steps and workspaces."""

from minigraph.runtime.eager import executor as executor
from minigraph.runtime.eager.callbacks import py_function
from minigraph.runtime.eager.function import function
from minigraph.runtime.session import InteractiveSession, Session

__all__ = ["InteractiveSession", "Session", "function", "py_function"]
