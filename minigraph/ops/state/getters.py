"""Getting a variable by its name in the current variable scope."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.collections import GraphKeys
from minigraph.ops.state.options import VariableAggregation, VariableSynchronization
from minigraph.ops.state.scopes import get_variable_scope, variable_scope
from minigraph.ops.state.store import default_store


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """Makes the variable of this name in the current variable scope, or finds it if the scope reuses.

    `initializer` is a value, or a function of the shape and dtype. The default is Glorot's uniform one for floats, and
    zeros otherwise. What `regularizer` gives for a new variable joins the collection `REGULARIZATION_LOSSES`.
    """
    placement = (trainable, collections, caching_device, partitioner, validate_shape, use_resource)
    behaviour = (custom_getter, constraint, synchronization, aggregation)
    return get_variable_scope().get_variable(
        default_store(), name, shape, dtype, initializer, regularizer, None, *placement, *behaviour
    )


def get_local_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = False,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """As `get_variable`, but a new variable is local and, whatever `trainable` says, not trainable."""
    collections = [*(collections or ()), GraphKeys.LOCAL_VARIABLES]
    placement = (False, collections, caching_device, partitioner, validate_shape, use_resource)
    behaviour = (custom_getter, constraint, synchronization, aggregation)
    return get_variable(name, shape, dtype, initializer, regularizer, *placement, *behaviour)


def no_regularizer(_: Any) -> None:
    """A regularizer that overrides the scope's, and adds no loss."""


def create_partitioned_variables(
    shape: Sequence[int],
    slicing: Sequence[int],
    initializer: Any,
    dtype: Any = dtypes.float32,
    trainable: bool = True,
    collections: Any = None,
    name: str | None = None,
    reuse: Any = None,
) -> list[Any]:
    """The parts of a variable that has `slicing[i]` of them along axis `i`."""
    if not len(shape) or len(shape) != len(slicing):
        raise ValueError(f"shape and slicing must have the same length, above zero, but are {shape} and {slicing}.")
    with variable_scope(name, "PartitionedVariable", reuse=reuse, partitioner=lambda **_: slicing) as scope:
        whole, scope._name = scope.name, ""  # The scope's name is the variable's, and not a prefix of it.
        return list(get_variable(whole, shape, dtype, initializer, trainable=trainable, collections=collections))
