"""The global step: the variable that counts how often a model has been updated."""

from __future__ import annotations

import warnings
from typing import Any

from minigraph.framework import Graph, GraphKeys, Tensor, dtypes, get_default_graph
from minigraph.ops import random, state


def global_step(sess: Any, global_step_tensor: Any) -> int:
    """The value that the global step has in `sess`."""
    if getattr(global_step_tensor, "is_eager", False):
        return int(global_step_tensor)
    return int(sess.run(global_step_tensor))


def assert_global_step(global_step_tensor: Any) -> None:
    """Raises `TypeError` unless the argument is an integer scalar, as a variable or a tensor."""
    if not isinstance(global_step_tensor, state.Variable | Tensor):
        raise TypeError(f'Existing "global_step" must be a Variable or Tensor: {global_step_tensor!r}.')
    if not global_step_tensor.dtype.base_dtype.is_integer:
        raise TypeError(f'Existing "global_step" does not have integer type: {global_step_tensor.dtype!r}')
    if global_step_tensor.shape.rank != 0 and global_step_tensor.shape.is_fully_defined():
        raise TypeError(f'Existing "global_step" is not scalar: {global_step_tensor.shape}')


def get_global_step(graph: Graph | None = None) -> Any:
    """The one member of the `GLOBAL_STEP` collection, or else the tensor `global_step:0`, or else None."""
    graph = graph or get_default_graph()
    found = graph.get_collection(GraphKeys.GLOBAL_STEP)
    if len(found) > 1:
        warnings.warn("The global_step collection has several members, so none is the global step.", stacklevel=2)
        return None
    try:
        step = found[0] if found else graph.get_tensor_by_name("global_step:0")
    except KeyError:
        return None
    assert_global_step(step)
    return step


def create_global_step(graph: Graph | None = None) -> Any:
    """Makes the global step, an int64 variable that starts at zero. Raises `ValueError` if there is one."""
    graph = graph or get_default_graph()
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    with graph.as_default(), graph.name_scope(None):
        return state.get_variable(
            GraphKeys.GLOBAL_STEP,
            shape=[],
            dtype=dtypes.int64,
            initializer=random.zeros_initializer(),
            trainable=False,
            collections=[GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP],
            aggregation=state.VariableAggregation.ONLY_FIRST_REPLICA,
        )


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    """The global step, which is made if the graph has none."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step
