"""Making, finding and loading the variables of a model."""

from __future__ import annotations

import functools
import itertools
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from minigraph.api import train
from minigraph.api.contrib.framework.scoping import add_arg_scope
from minigraph.framework import (
    DeviceSpec,
    Graph,
    GraphKeys,
    Operation,
    add_to_collection,
    control_dependencies,
    dtypes,
    get_collection,
    name_scope,
)
from minigraph.framework import device as device_scope
from minigraph.ops import arrays, state
from minigraph.ops.basic import group, placeholder
from minigraph.ops.debugging import Assert
from minigraph.ops.state import VariableAggregation, VariableSynchronization

Assignment = tuple[Operation, dict[Any, Any]]


@add_arg_scope
def variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = True,
    collections: Iterable[Any] | None = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """`get_variable` on a device. A `custom_getter` is called in its place."""
    options = {key: value for key, value in locals().items() if key not in ("name", "device", "custom_getter")}
    options["collections"] = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(dict.fromkeys(collections))
    getter = custom_getter and functools.partial(custom_getter, reuse=state.get_variable_scope().reuse)
    with device_scope(device or ""):
        return (getter or state.get_variable)(name, **options)


@add_arg_scope
def model_variable(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = True,
    collections: Iterable[Any] | None = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: VariableSynchronization = VariableSynchronization.AUTO,
    aggregation: VariableAggregation = VariableAggregation.NONE,
) -> Any:
    """A `variable` that is in `MODEL_VARIABLES` too."""
    collections = [*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    return variable(**locals())


def _untrained(collection: str, initial_value: Any, validate_shape: bool, name: Any, use_resource: Any) -> Any:
    return state.Variable(initial_value, False, [collection], validate_shape, name=name, use_resource=use_resource)


def local_variable(initial_value: Any, validate_shape: bool = True, name: Any = None, use_resource: Any = None) -> Any:
    """A local variable that is not trained."""
    return _untrained(GraphKeys.LOCAL_VARIABLES, initial_value, validate_shape, name, use_resource)


def global_variable(initial_value: Any, validate_shape: bool = True, name: Any = None, use_resource: Any = None) -> Any:
    """A global variable that is not trained."""
    return _untrained(GraphKeys.GLOBAL_VARIABLES, initial_value, validate_shape, name, use_resource)


def zero_initializer(ref: Any, use_locking: bool = True, name: str = "zero_initializer") -> Any:
    """Gives zeros to a variable that has no value yet. One that has a value is an error."""
    with name_scope(name, "zero_initializer", [ref]):
        is_fresh = ~state.is_variable_initialized(ref)
        with control_dependencies([Assert(is_fresh, [f"{ref.name} is already initialized"])]):
            return state.assign(ref, arrays.zeros(ref.shape, ref.dtype.base_dtype), use_locking=use_locking)


def assert_or_get_global_step(graph: Graph | None = None, global_step_tensor: Any = None) -> Any:
    """The global step that is given, once checked, or else the graph's."""
    if global_step_tensor is None:
        return train.get_global_step(graph)
    train.assert_global_step(global_step_tensor)
    return global_step_tensor


def add_model_variable(var: Any) -> None:
    """Adds a variable to `MODEL_VARIABLES`, unless it is there."""
    if not any(var is each for each in get_collection(GraphKeys.MODEL_VARIABLES)):
        add_to_collection(GraphKeys.MODEL_VARIABLES, var)


def get_variables(
    scope: Any = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES
) -> list[Any]:
    """The variables whose names start with the pattern `scope` and end with the pattern `suffix`."""
    scope = scope.name if isinstance(scope, state.VariableScope) else scope
    if suffix is not None:
        scope = f"{scope or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return get_collection(collection, scope)


def get_model_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """As `get_variables`, of `MODEL_VARIABLES`."""
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_local_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """As `get_variables`, of the local ones."""
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    """As `get_variables`, of the trainable ones."""
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_variables_by_suffix(suffix: str, scope: Any = None) -> list[Any]:
    """The variables whose names end with `suffix`."""
    return get_variables(scope, suffix)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Any]:
    """The variables whose names, without their scopes, are `given_name`."""
    return get_variables(scope, f"/{given_name}:|^{given_name}:")


def get_unique_variable(var_op_name: str) -> Any:
    """The variable whose op has this name."""
    for each in get_variables():
        if each.op.name == var_op_name:
            return each
    raise ValueError(f"Couldn't find variable {var_op_name}")


def get_variables_to_restore(include: Any = None, exclude: Any = None) -> list[Any]:
    """The variables in the scopes of `include`, or all, less those in the scopes of `exclude`."""
    if not all(isinstance(scopes, list | tuple | None) for scopes in (include, exclude)):
        raise TypeError("include and exclude must be lists or tuples of scopes.")
    excluded = {id(each) for scope in exclude or () for each in get_variables(scope)}
    included = itertools.chain.from_iterable(map(get_variables, [None] if include is None else include))
    return [each for each in included if id(each) not in excluded]


def filter_variables(
    var_list: Iterable[Any],
    include_patterns: Iterable[str] | None = None,
    exclude_patterns: Iterable[str] | None = None,
    reg_search: bool = True,
) -> list[Any]:
    """The variables whose names hold one of the first patterns and none of the second. Or else, start with them."""
    find = re.search if reg_search else re.match

    def matches(each: Any, patterns: Iterable[str]) -> bool:
        return any(find(pattern, each.name) for pattern in patterns)

    wanted = [""] if include_patterns is None else include_patterns
    return [each for each in var_list if matches(each, wanted) and not matches(each, exclude_patterns or ())]


def get_variable_full_name(var: Any) -> str:
    """A variable's name in a checkpoint, which for a part is that of the whole."""
    return str(var._save_slice_info.full_name if var._save_slice_info else var.op.name)


def _assignment(pairs: Iterable[tuple[Any, Any]]) -> Assignment:
    updates, feeds = [], {}
    for target, value in pairs:
        fed = placeholder(target.dtype.base_dtype, target.shape, f"placeholder/{target.op.name}")
        feeds[fed] = value
        updates.append(target.assign(fed))
    return group(*updates), feeds


def assign_from_values(var_names_to_values: Mapping[str, Any]) -> Assignment:
    """An op and the feeds with which it gives the named variables these values, reshaped if need be."""
    targets = [get_unique_variable(name.removesuffix(":0")) for name in var_names_to_values]
    values = (np.reshape(value, each.shape.as_list()) for each, value in zip(targets, var_names_to_values.values()))
    return _assignment(zip(targets, values))


def assign_from_values_fn(var_names_to_values: Mapping[str, Any]) -> Callable[[Any], Any]:
    """As `assign_from_values`, but a function that does it in a session."""
    assignment = assign_from_values(var_names_to_values)
    return lambda session: session.run(*assignment)


def _by_stored_name(model_path: str, var_list: Any, ignores_missing: bool) -> dict[str, list[Any]]:
    grouped: dict[str, list[Any]] = {}
    pairs = var_list.items() if isinstance(var_list, Mapping) else ((get_variable_full_name(x), x) for x in var_list)
    reader = train.NewCheckpointReader(model_path) if ignores_missing else None
    for name, each in pairs:
        if reader and not reader.has_tensor(name):
            warnings.warn(f"Variable {name} is missing in checkpoint {model_path}", stacklevel=3)
        else:
            grouped.setdefault(name, []).extend(
                each if isinstance(each, list | tuple | state.PartitionedVariable) else [each]
            )
    return grouped


def assign_from_checkpoint(model_path: str, var_list: Any, ignore_missing_vars: bool = False) -> Assignment:
    """An op and the feeds with which it restores a list of variables, or a dictionary of them by stored name."""
    reader, pairs = train.NewCheckpointReader(model_path), []
    for name, targets in _by_stored_name(model_path, var_list, ignore_missing_vars).items():
        if not reader.has_tensor(name):
            raise ValueError(f"Checkpoint is missing variable [{name}]")
        stored = reader.get_tensor(name)
        for each in targets:
            part = each._save_slice_info
            spans = zip(part.var_offset, part.var_shape) if part else ()
            value = stored[tuple(slice(start, start + size) for start, size in spans)]
            if not each.shape.is_compatible_with(value.shape):
                raise ValueError(f"{name} is stored with the shape {value.shape}, but {each.name} has {each.shape}.")
            pairs.append((each, value))
    return _assignment(pairs)


def assign_from_checkpoint_fn(
    model_path: str, var_list: Any, ignore_missing_vars: bool = False, reshape_variables: bool = False
) -> Callable[[Any], None] | None:
    """A function that restores variables in a session, or None if the checkpoint has none of them."""
    if not var_list:
        raise ValueError("var_list cannot be empty")
    found = _by_stored_name(model_path, var_list, ignore_missing_vars)
    if not found:
        return None
    named = {name: parts if parts[0]._save_slice_info else parts[0] for name, parts in found.items()}
    saver = train.Saver(named, reshape=reshape_variables)
    return lambda session: saver.restore(session, model_path)


class VariableDeviceChooser:
    """A device function that deals variables to `num_tasks` parameter servers in turn."""

    def __init__(
        self,
        num_tasks: int = 0,
        job_name: str = "ps",
        device_type: str = "CPU",
        device_index: int = 0,
        replica: int | None = None,
    ) -> None:
        self._device = {"replica": replica, "device_type": device_type, "device_index": device_index}
        self._tasks = itertools.cycle([{"job": job_name, "task": task} for task in range(num_tasks)] or [{}])

    def __call__(self, op: Operation) -> str:
        parts: dict[str, Any] = {**self._device, **next(self._tasks)}
        return DeviceSpec(**parts).to_string()
