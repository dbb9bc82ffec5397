"""`contrib.util`: the values of tensors while the graph is built."""

from minigraph import get_static_value as constant_value
from minigraph.formats.graphs.tensors import make_ndarray, make_tensor_proto

__all__ = ["constant_value", "make_ndarray", "make_tensor_proto"]
