"""The variables of the default graph, and the ops that initialize them or ask whether that was done."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.collections import GraphKeys, get_collection
from minigraph.framework.conversion import constant
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import colocate_with, name_scope
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays, maths
from minigraph.ops.basic import group, no_op
from minigraph.ops.core import OPS
from minigraph.ops.state.assignments import is_ref
from minigraph.ops.state.storage import REF_VARIABLE_TYPES, ref_is_initialized


def global_variables(scope: str | None = None) -> list[Any]:
    """The variables that a checkpoint holds; with `scope`, those whose name starts with that pattern."""
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def all_variables() -> list[Any]:
    """The old name of `global_variables`."""
    return global_variables()


def local_variables(scope: str | None = None) -> list[Any]:
    """The variables that are not saved, such as the counters of metrics."""
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Any]:
    """The variables that an optimizer changes by default."""
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Any]:
    """The variables in the collection `MODEL_VARIABLES`."""
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Any]:
    """The variables of which a moving average is kept."""
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Any] | None, name: str = "init") -> Operation:
    """An op that runs the initializers of these variables."""
    initializers = [variable.initializer for variable in var_list or ()]
    return group(*initializers, name=name) if initializers else no_op(name)


def global_variables_initializer() -> Operation:
    """An op that initializes the global variables that exist by now."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    """An op that initializes the local variables that exist by now."""
    return variables_initializer(local_variables())


initialize_variables = variables_initializer
initialize_all_variables = global_variables_initializer
initialize_local_variables = local_variables_initializer


def is_variable_initialized(variable: Any) -> Tensor:
    """Whether the variable has a value."""
    return ref_is_initialized(variable) if is_ref(variable) else variable.is_initialized()


def _or_all(var_list: Iterable[Any] | None) -> list[Any]:
    """By default, the global and local variables, or failing those the graph's bare variable ops."""
    if var_list is not None:
        return list(var_list)
    listed = global_variables() + local_variables()
    return listed or [op.outputs[0] for op in get_default_graph().get_operations() if op.type in REF_VARIABLE_TYPES]


def report_uninitialized_variables(
    var_list: Iterable[Any] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    """A vector of the names of those variables that have no value."""
    variables = _or_all(var_list)
    with name_scope(name, values=variables):
        if not variables:
            return constant([], dtypes.string)
        is_missing = maths.logical_not(arrays.stack([is_variable_initialized(each) for each in variables]))
        return arrays.boolean_mask(constant([each.op.name for each in variables]), is_missing)


def assert_variables_initialized(var_list: Iterable[Any] | None = None) -> Tensor | None:
    """A tensor whose step raises `FailedPreconditionError` if a variable has no value. None without variables."""
    ranks = []
    for variable in _or_all(var_list):
        with colocate_with(variable):
            ranks.append(OPS["Rank"](variable))
    if len(ranks) > 1:
        return arrays.stack(ranks)
    return ranks[0] if ranks else None
