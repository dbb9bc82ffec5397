"""Small conveniences over tensors, names and graphs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from minigraph.api import train
from minigraph.framework import (
    Graph,
    Tensor,
    TensorShape,
    control_dependencies,
    convert_to_tensor,
    get_default_graph,
    is_tensor,
)
from minigraph.framework.defaults import graph_of
from minigraph.ops import arrays, control, maths
from minigraph.ops.basic import identity
from minigraph.ops.core import constant_value
from minigraph.ops.debugging import Assert
from minigraph.ops.debugging.alignment import match_ranks


def smart_constant_value(pred: Any) -> Any:
    """The value of a condition if the graph alone decides it, and otherwise None."""
    if isinstance(pred, Tensor):
        return constant_value(pred)
    if is_tensor(pred):
        return None
    if isinstance(pred, int | np.bool_) and pred in (0, 1):
        return bool(pred)
    raise TypeError(f"`pred` must be a Tensor, or a Python bool, or 1 or 0. Found instead: {pred!r}")


def smart_cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """`cond`, which builds only one branch if the graph alone decides the condition."""
    if not callable(true_fn) or not callable(false_fn):
        raise TypeError("`true_fn` and `false_fn` must be callable.")
    if (known := smart_constant_value(pred)) is None:
        return control.cond(pred, true_fn, false_fn, name=name)
    return true_fn() if known else false_fn()


def smart_case(pred_fn_pairs: Any, default: Any = None, exclusive: bool = False, name: str = "smart_case") -> Any:
    """`case`, which builds no branch that the graph alone rules out."""
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    known = [smart_constant_value(pred) for pred, _ in pairs]
    possible = [(pair, value) for pair, value in zip(pairs, known) if value is None or value]
    if not possible and default is not None:
        return default()
    if possible and possible[0][1] and (len(possible) == 1 or not exclusive):
        return possible[0][0][1]()
    remaining = [pair for pair, _ in possible] or pairs
    return control.case([(convert_to_tensor(pred), fn) for pred, fn in remaining], default, exclusive, name=name)


def get_name_scope() -> str:
    """The prefix of new ops' names, without its last slash."""
    return get_default_graph().get_name_scope()


def get_graph_from_inputs(op_input_list: Iterable[Any], graph: Graph | None = None) -> Graph:
    """The one graph that these tensors and ops are in."""
    items = [each for each in op_input_list if hasattr(each, "graph")]
    graph = graph or graph_of(items)
    if any(each.graph is not graph for each in items):
        raise ValueError("The inputs must all be from the same graph.")
    return graph


def get_placeholders(graph: Graph) -> list[Tensor]:
    """The tensors of a graph that must be fed."""
    if not isinstance(graph, Graph):
        raise TypeError(f"Input graph needs to be a Graph: {graph}")
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]


def reduce_sum_n(tensors: Sequence[Any], name: str | None = None) -> Tensor:
    """The sum of all the elements of all the tensors."""
    return maths.add_n([maths.reduce_sum(each) for each in tensors], name=name or "reduce_sum_n")


def remove_squeezable_dimensions(predictions: Any, labels: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Drops a last axis of size 1 from whichever has one axis more."""
    labels, predictions = match_ranks(labels, predictions)
    return predictions, labels


def assert_scalar_int(tensor: Any, name: str | None = None) -> Tensor:
    """The tensor, which must be an integer scalar."""
    tensor = convert_to_tensor(tensor, name=name)
    if not tensor.dtype.is_integer or tensor.shape.rank != 0:
        raise ValueError(f"Expected an integer scalar, but {tensor.name} is {tensor.dtype.name}{tensor.shape}.")
    return convert_to_tensor(tensor)


def with_shape(expected_shape: Any, tensor: Any) -> Any:
    """The tensor, checked to have this shape: now if the graph knows both, and otherwise in each step."""
    if not is_tensor(expected_shape):
        tensor.shape.assert_is_compatible_with(expected_shape := TensorShape(expected_shape).as_list())
        if tensor.shape.is_fully_defined():
            return tensor
    expected, found = convert_to_tensor(expected_shape, preferred_dtype="int32"), arrays.shape(tensor)
    message = [f"Wrong shape for {tensor.name} [expected] [actual].", expected, found]
    with control_dependencies([Assert(maths.equal(arrays.size(expected), arrays.size(found)), message)]):
        with control_dependencies([Assert(maths.reduce_all(maths.equal(expected, found)), message)]):
            checked = identity(tensor)
    checked.set_shape(None if is_tensor(expected_shape) else expected_shape)
    return checked


def with_same_shape(expected_tensor: Any, tensor: Any) -> Any:
    """The tensor, checked to have the other's shape."""
    shape = expected_tensor.shape
    return with_shape(shape if shape.is_fully_defined() else arrays.shape(expected_tensor), tensor)


def assert_or_get_global_step(graph: Graph | None = None, global_step_tensor: Any = None) -> Any:
    """The global step that is given, once checked, or else the graph's."""
    if global_step_tensor is None:
        return train.get_global_step(graph)
    train.assert_global_step(global_step_tensor)
    return global_step_tensor


def load_checkpoint(filepattern: Any) -> Any:
    """A reader of a checkpoint, or of the latest one in a folder."""
    return train.load_checkpoint(filepattern)


def list_variables(checkpoint_dir: Any) -> list[tuple[str, list[int]]]:
    """The names and shapes in a checkpoint."""
    return train.list_variables(checkpoint_dir)


def load_variable(checkpoint_dir: Any, name: str) -> Any:
    """One value from a checkpoint."""
    return train.load_variable(checkpoint_dir, name)


def init_from_checkpoint(checkpoint_dir: Any, assignment_map: Any) -> None:
    """See `train.init_from_checkpoint`."""
    train.init_from_checkpoint(checkpoint_dir, assignment_map)
