"""The variables that `get_variable` has made in a graph, by name."""

from __future__ import annotations

import enum
import functools
import inspect
import weakref
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any, TypeVar

from minigraph.framework import dtypes
from minigraph.framework.collections import GraphKeys, add_to_collection, get_collection_ref
from minigraph.framework.conversion import convert
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.dtypes import DType
from minigraph.framework.scopes import colocate_with, init_scope, name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.stacks import ThreadStack
from minigraph.ops import arrays, random
from minigraph.ops.state.options import resolve_modes
from minigraph.ops.state.partitioned import PartitionedVariable, PartitionInfo, split_shape
from minigraph.ops.state.variable import Variable

T = TypeVar("T")


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE
"""As a scope's `reuse`: `get_variable` finds a variable if it exists, and otherwise makes it."""


def graph_singleton(key: str, make: Callable[[], T]) -> T:
    """The default graph's one object of some kind. A key that is no string keeps it out of exported graphs."""
    holder: list[T] = get_collection_ref((key,))
    if not holder:
        holder.append(make())
    return holder[0]


chosen_stores: ThreadStack[VariableStore] = ThreadStack()
"""The stores that eager code has asked for."""


def default_store() -> VariableStore:
    """Eager code has none unless it asks, so that a variable lives only as long as somebody holds it."""
    graph = get_default_graph()
    if graph.outermost.executes_eagerly and (chosen := chosen_stores.top()):
        return chosen
    if graph.executes_eagerly:
        return VariableStore()
    return graph_singleton("__variable_store", _FunctionStore if graph.outermost.executes_eagerly else VariableStore)


def _accepts(function: Callable[..., Any], *args: Any, **kwargs: Any) -> bool:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def _default_initializer(name: str, dtype: DType) -> Callable[..., Any]:
    if dtype.is_floating:
        return random.glorot_uniform_initializer()
    if dtype.is_integer or dtype.is_bool or dtype is dtypes.string:
        return lambda shape, dtype: arrays.zeros(shape, dtype)
    raise ValueError(f"An initializer for variable {name} of {dtype.name} is required")


def _initial_value(
    name: str, initializer: Any, shape: TensorShape, dtype: DType, part: PartitionInfo | None
) -> tuple[Any, DType | None]:
    """The arguments `initial_value` and `dtype` for `Variable`."""
    if initializer is None:
        initializer = _default_initializer(name, dtype)
    if not callable(initializer):
        return initializer, None
    if inspect.isclass(initializer):
        initializer = initializer()
    if shape.is_fully_defined():
        keywords = {"dtype": dtype, "partition_info": part}
        if not _accepts(initializer, shape, **keywords):
            del keywords["partition_info"]
        return functools.partial(initializer, shape.as_list(), **keywords), dtype
    if _accepts(initializer):
        return initializer, None
    raise ValueError(
        f"The initializer passed is not valid for variable {name} of shape {shape}. It should be a callable with no "
        "arguments and the shape should not be provided, or else `shape` should be fully defined."
    )


def _check_shared(
    found: Variable | PartitionedVariable, name: str, reuse: Any, shape: TensorShape, dtype: DType
) -> None:
    if reuse is False:
        origin = (found if isinstance(found, Variable) else next(iter(found))).op.location
        raise ValueError(
            f"Variable {name} already exists, disallowed. Did you mean to set reuse=True or reuse=tf.AUTO_REUSE in "
            f"VarScope? Originally defined at {origin}"
        )
    if not shape.is_compatible_with(found.shape):
        raise ValueError(f"Trying to share variable {name}, but specified shape {shape} and found shape {found.shape}.")
    if not dtype.is_compatible_with(found.dtype):
        raise ValueError(
            f"Trying to share variable {name}, but specified dtype {dtype.name} and found dtype {found.dtype.name}."
        )


def _check_may_create(name: str, reuse: Any) -> None:
    if reuse is True:
        raise ValueError(
            f"Variable {name} does not exist, or was not created with tf.get_variable(). "
            "Did you mean to set reuse=tf.AUTO_REUSE in VarScope?"
        )


class VariableStore:
    """Makes variables by their full name, and finds them again."""

    def __init__(self) -> None:
        self.variables: MutableMapping[str, Variable] = {}
        self.partitioned: dict[str, PartitionedVariable] = {}

    _vars = property(lambda self: self.variables)  # Programs read it by TensorFlow's name.

    def get_variable(self, name: str, shape: Any = None, custom_getter: Any = None, **arguments: Any) -> Any:
        """Takes the arguments of `VariableScope.get_variable`, with the scope's defaults filled in."""
        arguments = {"shape": shape, "dtype": dtypes.float32, "constraint": None, **arguments}
        modes = ("synchronization", "aggregation", "trainable")
        arguments.update(zip(modes, resolve_modes(name, *(arguments.get(key) for key in modes))))
        if get_default_graph().executes_eagerly or self is chosen_stores.top():
            arguments["reuse"] = AUTO_REUSE
        arguments["dtype"] = dtypes.as_dtype(arguments["dtype"]).base_dtype
        if custom_getter is None:
            return self._get(name, **arguments)
        if not callable(custom_getter):
            raise ValueError(f"Passed a custom_getter which is not callable: {custom_getter}")
        # Getters that were written before there were constraints do not take one.
        if not _accepts(custom_getter, getter=None, name=name, **arguments) and arguments["constraint"] is None:
            del arguments["constraint"]
        return custom_getter(getter=self._get, name=name, **arguments)

    def _get(
        self,
        name: str,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        initializer: Any = None,
        regularizer: Any = None,
        reuse: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        **creation: Any,
    ) -> Any:
        """The getter that custom getters are given."""
        creation.update(trainable=trainable, collections=collections, caching_device=caching_device)
        dtype, is_value = dtypes.as_dtype(dtype), initializer is not None and not callable(initializer)
        creation.update(dtype=dtype, regularizer=regularizer, reuse=reuse)
        get_part: Callable[..., Variable] = functools.partial(self._get_whole, **creation)
        if partitioner is not None and TensorShape(shape).rank != 0:
            if not callable(partitioner):
                raise ValueError(f"Partitioner must be callable, but received: {partitioner}")
        elif reuse is not True or name not in self.partitioned:
            if f"{name}/part_0" in self.variables:
                raise ValueError(
                    f"No partitioner was provided, but a partitioned version of the variable was found: {name}/part_0."
                )
            if is_value and shape is not None:
                raise ValueError("If initializer is a constant, do not specify shape.")
            return get_part(name, TensorShape(shape), initializer)
        with name_scope(None):
            return self._get_partitioned(name, TensorShape(shape), dtype, initializer, reuse, partitioner, get_part)

    def _get_whole(
        self,
        name: str,
        shape: TensorShape,
        initializer: Any,
        part: PartitionInfo | None = None,
        *,
        dtype: DType,
        regularizer: Any,
        reuse: Any,
        **creation: Any,
    ) -> Variable:
        if name in self.variables:
            _check_shared(self.variables[name], name, reuse, shape, dtype)
            return self.variables[name]
        _check_may_create(name, reuse)
        initial_value, exact_dtype = _initial_value(name, initializer, shape, dtype.base_dtype, part)
        variable = self.variables[name] = Variable(initial_value, name=name, dtype=exact_dtype, **creation)
        if regularizer:
            with colocate_with(variable), name_scope(name + "/Regularizer/"), init_scope():
                loss = regularizer(variable)
            if loss is not None:
                add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
        return variable

    def _get_partitioned(
        self,
        name: str,
        shape: TensorShape,
        dtype: DType,
        initializer: Any,
        reuse: Any,
        partitioner: Any,
        get_part: Callable[..., Variable],
    ) -> PartitionedVariable:
        if name in self.variables:
            raise ValueError(f"A partitioner was provided, but an unpartitioned version of {name} was found.")
        is_value = initializer is not None and not callable(initializer)
        if is_value:
            initializer = convert(initializer, preferred_dtype=dtype)
            shape = shape.merge_with(initializer.shape)
        if (found := self.partitioned.get(name)) is not None:
            _check_shared(found, name, reuse or False, shape, dtype)
            if partitioner is not None and _partitions(partitioner, name, shape, dtype) != found.partitions:
                raise ValueError(f"Trying to reuse partitioned variable {name}, but it has other partitions.")
            return found
        _check_may_create(name, reuse)
        partitions = _partitions(partitioner, name, shape, dtype)
        parts = []
        for index, (offset, sizes) in enumerate(split_shape(shape.as_list(), partitions)):
            part_name = f"{name}/part_{index}"
            with name_scope(part_name + "/PartitionedInitializer/"):
                own = arrays.slice(initializer, offset, sizes) if is_value else initializer
            parts.append(get_part(part_name, TensorShape(sizes), own, PartitionInfo(shape.as_list(), offset)))
            parts[-1]._set_save_slice_info(Variable.SaveSliceInfo(name, shape.as_list(), offset, sizes))
        self.partitioned[name] = PartitionedVariable(name, shape, parts[0].dtype.base_dtype, parts, partitions)
        return self.partitioned[name]


class _FunctionStore(VariableStore):
    """Lets functions find eager variables again. It keeps none alive, and a new one may take an old one's name."""

    def __init__(self) -> None:
        super().__init__()
        self.variables = weakref.WeakValueDictionary()

    def _get_whole(self, name: str, *args: Any, **kwargs: Any) -> Variable:
        if not kwargs["reuse"]:
            self.variables.pop(name, None)
        return super()._get_whole(name, *args, **kwargs)


def _partitions(partitioner: Callable[..., Any], name: str, shape: TensorShape, dtype: DType) -> list[int]:
    if not shape.is_fully_defined() or not shape.rank:
        raise ValueError(f"A partitioned variable ({name}) needs a fully defined shape that is no scalar's: {shape}.")
    partitions = partitioner(shape=shape, dtype=dtype)
    if not isinstance(partitions, Sequence) or len(partitions) != shape.rank or any(n < 1 for n in partitions):
        raise ValueError(f"Partitioner must give a positive count for each axis of {shape}, but gave {partitions}")
    return [int(count) for count in partitions]
