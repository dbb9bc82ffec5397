"""What `framework.ops` and its neighbours offer to code that builds graphs."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext as NullContextmanager
from typing import Any

import minigraph as tf
from minigraph.framework import Operation, Tensor
from minigraph.framework.conversion import convert
from minigraph.framework.devices import canonical_name, merge_names
from minigraph.framework.graph import default_graphs, unwrap_graph_element
from minigraph.ops.core import GRADIENTS

__all__ = [
    "NullContextmanager",
    "convert_n_to_tensor",
    "convert_n_to_tensor_or_indexed_slices",
    "convert_to_tensor_v2",
    "get_all_collection_keys",
    "get_gradient_function",
    "has_default_graph",
    "inside_function",
    "internal_convert_n_to_tensor",
    "internal_convert_to_tensor",
    "name_from_scope_name",
    "uid",
]

uid = itertools.count().__next__


def internal_convert_to_tensor(
    value: Any, dtype: Any = None, name: str | None = None, as_ref: bool = False, preferred_dtype: Any = None
) -> Tensor:
    """`convert_to_tensor`, which with `as_ref` gives a ref variable's own tensor."""
    return convert(value, dtype, name, as_ref=as_ref, preferred_dtype=preferred_dtype)


def convert_to_tensor_v2(value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None) -> Tensor:
    return tf.convert_to_tensor(value, dtype, name, dtype_hint)


def _numbered(values: Sequence[Any], name: str | None) -> list[tuple[Any, str | None]]:
    if not isinstance(values, Sequence):
        raise TypeError(f"values must be a sequence, but got {values!r}.")
    return [(value, name and f"{name}_{index}") for index, value in enumerate(values)]


def internal_convert_n_to_tensor(
    values: Sequence[Any], dtype: Any = None, name: str | None = None, as_ref: bool = False, preferred_dtype: Any = None
) -> list[Tensor]:
    return [internal_convert_to_tensor(x, dtype, own, as_ref, preferred_dtype) for x, own in _numbered(values, name)]


def convert_n_to_tensor(
    values: Sequence[Any], dtype: Any = None, name: str | None = None, preferred_dtype: Any = None
) -> list[Tensor]:
    return internal_convert_n_to_tensor(values, dtype, name, False, preferred_dtype)


def convert_n_to_tensor_or_indexed_slices(values: Sequence[Any], dtype: Any = None, name: str | None = None) -> Any:
    pairs = _numbered(values, name)
    return [None if x is None else tf.convert_to_tensor_or_indexed_slices(x, dtype, own) for x, own in pairs]


def get_all_collection_keys() -> list[str]:
    return tf.get_default_graph().get_all_collection_keys()


def get_gradient_function(op: Operation) -> Callable[..., Any] | None:
    """None for an op without inputs, or one that is declared to have no gradient."""
    if not op.inputs:
        return None
    if op.gradient_type not in GRADIENTS:
        raise LookupError(f"gradient registry has no entry for: {op.gradient_type}")
    return GRADIENTS[op.gradient_type]


def as_graph_element(obj: Any) -> Any:
    """The tensor that stands for a variable or the like, and None for anything else."""
    return None if (element := unwrap_graph_element(obj)) is obj else element


def get_reachable_from_inputs(inputs: Sequence[Any], targets: Sequence[Any] | None = None) -> set[Any]:
    """The inputs, with every op and tensor that depends on them. `targets` only allows a search to end early."""
    reached: set[Any] = set()
    pending = list(tf.nest.flatten(inputs))
    waiting = defaultdict(list)
    for graph in {item.graph for item in pending if hasattr(item, "graph")}:
        for op in graph.get_operations():
            for earlier in op.control_inputs:
                waiting[earlier].append(op)
    while pending:
        if (item := pending.pop()) in reached:
            continue
        reached.add(item)
        if isinstance(item, Operation):
            pending += [*item.outputs, *waiting[item]]
        elif isinstance(item, Tensor):
            pending += item.consumers()
        elif isinstance(item, tf.Variable):
            pending.append(item.op)
        elif not isinstance(item, int):  # A learning phase may be a plain flag.
            raise TypeError(f"Expected an op, a variable or a tensor, but got {item!r}.")
    return reached


def colocate_with_for_gradient(op: Any, gradient_uid: Any, ignore_existing: bool = False) -> Any:
    return tf.colocate_with(op, ignore_existing)


def merge_device(spec: Any) -> Callable[[Operation], str]:
    """A device function that fills in, from `spec`, what an op's device leaves open."""
    outer = canonical_name(spec)
    return lambda op: merge_names(outer, op.device or "")


def has_default_graph() -> bool:
    """Whether this thread is inside `Graph.as_default()`."""
    return bool(default_graphs.items())


def inside_function() -> bool:
    return tf.get_default_graph().building_function


def name_from_scope_name(name: str) -> str:
    return name and name.removesuffix("/")


def is_constant(tensor_or_op: Tensor | Operation) -> bool:
    return (tensor_or_op.op if isinstance(tensor_or_op, Tensor) else tensor_or_op).type == "Const"
