"""Collecting the outputs and variables of layers."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from minigraph.api.contrib.framework.conditions import smart_cond, smart_constant_value
from minigraph.api.layers.windows import per_spatial_axis
from minigraph.framework import TensorShape, add_to_collections, get_collection, get_collection_ref, get_default_graph
from minigraph.ops.state import PartitionedVariable

__all__ = [
    "append_tensor_alias",
    "channel_dimension",
    "collect_named_outputs",
    "constant_value",
    "convert_collection_to_dict",
    "gather_tensors_aliases",
    "get_tensor_aliases",
    "get_variable_collections",
    "last_dimension",
    "n_positive_integers",
    "smart_cond",
    "two_element_tuple",
]

constant_value = smart_constant_value


def append_tensor_alias(tensor: Any, alias: str) -> Any:
    """Gives a tensor one more name to be found by in `convert_collection_to_dict`."""
    tensor.aliases = [*getattr(tensor, "aliases", ()), alias.removesuffix("/")]
    return tensor


def get_tensor_aliases(tensor: Any) -> list[str]:
    """A tensor's aliases, or else its name."""
    return getattr(tensor, "aliases", None) or [tensor.name.removesuffix(":0")]


def gather_tensors_aliases(tensors: Any) -> list[str]:
    """The aliases of all the tensors."""
    return [alias for tensor in tensors for alias in get_tensor_aliases(tensor)]


def collect_named_outputs(collections: Any, alias: str, outputs: Any) -> Any:
    """Adds a tensor to collections, if any are given, under an alias."""
    if collections:
        add_to_collections(collections, append_tensor_alias(outputs, alias))
    return outputs


def convert_collection_to_dict(collection: str, clear_collection: bool = False) -> OrderedDict[str, Any]:
    """The tensors of a collection, by alias."""
    found = OrderedDict((alias, x) for x in get_collection(collection) for alias in get_tensor_aliases(x))
    if clear_collection:
        get_default_graph().clear_collection(collection)
    return found


def get_variable_collections(variables_collections: Any, name: str) -> Any:
    """The collections for one variable of a layer, which is given either a list for all, or a dictionary of lists."""
    return variables_collections.get(name) if isinstance(variables_collections, Mapping) else variables_collections


def collect_variable(variables_collections: Any, name: str, variable: Any) -> None:
    for key in get_variable_collections(variables_collections, name) or ():
        listed = get_collection_ref(key)
        parts = [] if variable is None else list(variable) if isinstance(variable, PartitionedVariable) else [variable]
        listed.extend(part for part in parts if not any(part is each for each in listed))


def channel_dimension(shape: Any, data_format: str, min_rank: int = 1) -> int:
    """The number of channels, which must be known."""
    size = TensorShape(shape).with_rank_at_least(min_rank).as_list()[1 if "first" in data_format else -1]
    if size is None:
        raise ValueError(f"The number of channels must be known, but the shape is {shape}.")
    return int(size)


def last_dimension(shape: Any, min_rank: int = 1) -> int:
    """The size of the last axis, which must be known."""
    return channel_dimension(shape, "channels_last", min_rank)


def n_positive_integers(n: int, value: Any) -> tuple[int, ...]:
    """One number stands for `n` like it."""
    return per_spatial_axis(value[0] if isinstance(value, list | tuple) and len(value) == 1 else value, n, "value")


def two_element_tuple(int_or_tuple: Any) -> tuple[int, ...]:
    """One number stands for two like it."""
    return n_positive_integers(2, int_or_tuple)
