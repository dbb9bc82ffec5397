"""A graph compiler with the API of `tensorflow.compat.v1`: `import minigraph as tf`.

The core loads when a name is first used, and each library when it is.
"""

import typing as _typing

from minigraph.api import _namespaces

if _typing.TYPE_CHECKING:
    from minigraph.api._top_level import *

__version__ = "0.1.0"

__getattr__ = _namespaces.lazy_attribute
__dir__ = _namespaces.attribute_names
_namespaces.install_finder()
