"""Describes tensors for a signature, and finds them again."""

from __future__ import annotations

from typing import Any

import minigraph
from minigraph.formats import protos
from minigraph.framework import Graph, get_default_graph
from minigraph.ops.state.options import with_scope

__all__ = ["build_tensor_info", "get_tensor_from_tensor_info"]

_SPARSE_PARTS = ("indices", "values", "dense_shape")


def build_tensor_info(tensor: Any) -> Any:
    """The `TensorInfo` of a tensor, a sparse tensor or a variable."""
    info = protos.TensorInfo(dtype=tensor.dtype.as_datatype_enum, tensor_shape=tensor.get_shape().as_proto())
    if hasattr(tensor, "dense_shape"):
        for part in _SPARSE_PARTS:
            setattr(info.coo_sparse, f"{part}_tensor_name", getattr(tensor, part).name)
    else:
        info.name = tensor.name
    return info


def get_tensor_from_tensor_info(tensor_info: Any, graph: Graph | None = None, import_scope: str | None = None) -> Any:
    """The tensor, or sparse tensor, that a `TensorInfo` names."""
    find = (graph or get_default_graph()).get_tensor_by_name
    if tensor_info.WhichOneof("encoding") == "name":
        return find(with_scope(tensor_info.name, import_scope))
    if tensor_info.WhichOneof("encoding") != "coo_sparse":
        raise ValueError(f"Invalid TensorInfo.encoding: {tensor_info.WhichOneof('encoding')}")
    names = [getattr(tensor_info.coo_sparse, f"{part}_tensor_name") for part in _SPARSE_PARTS]
    return minigraph.SparseTensor(*(find(with_scope(name, import_scope)) for name in names))
