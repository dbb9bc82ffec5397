"""TensorFlow's wrappers of the standard library, which served Python 2 and its own decorators."""

import collections.abc as collections_abc
import inspect
from contextlib import contextmanager

from minigraph.tools.alias.old_names import getargspec

__all__ = ["collections_abc", "contextmanager", "getargspec", "inspect"]
