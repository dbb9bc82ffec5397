"""The version of TensorFlow whose API this is. `minigraph.__version__` is minigraph's own."""

import platform

import minigraph
from minigraph.formats.graphs.exporting import (
    GRAPH_DEF_VERSION,
    GRAPH_DEF_VERSION_MIN_CONSUMER,
    GRAPH_DEF_VERSION_MIN_PRODUCER,
)

__all__ = [
    "COMPILER_VERSION",
    "GIT_VERSION",
    "GRAPH_DEF_VERSION",
    "GRAPH_DEF_VERSION_MIN_CONSUMER",
    "GRAPH_DEF_VERSION_MIN_PRODUCER",
    "VERSION",
]

VERSION = "1.15.5"
GIT_VERSION = f"minigraph-{minigraph.__version__}"
COMPILER_VERSION = platform.python_compiler()
