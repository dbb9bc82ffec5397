"""Builds a node that has no op here out of other ops, as the API does for the function behind it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.formats.graphs.nodes import MAX_OUTPUTS, Node
from minigraph.formats.graphs.raising.operations import Recipe
from minigraph.framework import DType, Tensor, convert_to_tensor, get_default_graph, nest
from minigraph.ops.core import OPS
from minigraph.ops.core.registry import COMPOSITE_TABLES, ON_COMPLEX


def find(node: Node, inputs: Sequence[Tensor]) -> Callable[..., Any] | None:
    """A function of the node's inputs and attributes that gives its outputs."""
    if node.type in ON_COMPLEX and inputs and inputs[0].dtype.is_complex:
        definition = OPS[node.type]
        return lambda *inputs, **attrs: definition(*definition.signature.group(inputs, {"N": len(inputs)}), **attrs)
    return next((table()[node.type] for table in COMPOSITE_TABLES if node.type in table()), None)


def _follows_from_inputs(name: str, value: Any) -> bool:
    return name == "N" or all(isinstance(each, DType) for each in (value if isinstance(value, tuple) else [value]))


def build(function: Callable[..., Any], node: Node, inputs: Sequence[Tensor]) -> Recipe | str:
    """How to make the op that gives the results the node's name. If there are none, a type that says why not."""
    named = inspect.signature(function).parameters
    attrs = {
        name: value
        for name, value in node.attrs.items()
        if not name.startswith("_") and (name in named or not _follows_from_inputs(name, value))
    }
    if any(attrs.get(name, 0) > MAX_OUTPUTS for name in ("num_split", "top_paths")):
        raise ValueError(f"A node may have at most {MAX_OUTPUTS} outputs.")
    try:
        with get_default_graph().all_or_nothing():
            results = [*map(convert_to_tensor, nest.flatten(function(*inputs, **attrs), expand_composites=True))]
    # The rest of the file is still of use, and the node's outputs can be fed.
    except (TypeError, ValueError) as error:
        return f"{node.type}(in this form: {str(error).splitlines()[0]})"
    types = tuple(each.dtype.base_dtype for each in results)
    op_type, listed = ("Identity", types[0]) if len(types) == 1 else ("IdentityN", types)
    return Recipe(op_type, types, {"T": listed}, lambda op: [x.shape for x in op.inputs], results)
