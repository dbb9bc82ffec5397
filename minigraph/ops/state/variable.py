"""`Variable`: what ref variables and resource variables have in common."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Self

from minigraph.framework import dtypes, hooks
from minigraph.framework.collections import GraphKeys
from minigraph.framework.conversion import convert, register_tensor_conversion_function
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.dtypes import DType
from minigraph.framework.graph import Graph
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import colocate_with, device, init_scope, name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Operand, Tensor
from minigraph.ops import state
from minigraph.ops.state import assignments, initial_values, options, scatters
from minigraph.ops.state.options import VariableAggregation, VariableSynchronization, with_scope, without_scope
from minigraph.ops.state.slices import assign_slice


class _Creatable(type):
    """Sends `Variable(...)` through the variable creators, which choose the class."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not Variable:
            return super().__call__(*args, **kwargs)
        bound = _SIGNATURE.bind(*args, **kwargs)
        bound.apply_defaults()
        return state.create_variable(**bound.arguments)

    @property
    def __signature__(cls) -> inspect.Signature:
        if cls is Variable:
            return _SIGNATURE
        own = inspect.signature(cls.__init__)  # type: ignore[misc]
        return own.replace(parameters=[*own.parameters.values()][1:])


class Variable(Operand, metaclass=_Creatable):
    """A tensor whose value a session keeps between steps, once its `initializer` has run.

    `initial_value` may be a function of no arguments. `expected_shape` and `use_locking` have no effect.
    """

    SaveSliceInfo = options.SaveSliceInfo

    _storage: Tensor
    _snapshot: Tensor
    _initial_value: Tensor | None
    _initializer_op: Operation
    _constraint: Callable[[Tensor], Tensor] | None = None
    _save_slice_info: options.SaveSliceInfo | None = None

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Iterable[Hashable] | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: str | None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        use_resource: bool | None = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        if variable_def is not None:
            if initial_value is not None:
                raise ValueError("variable_def and initial_value are mutually exclusive.")
            self._adopt_proto(variable_def, import_scope)
            return
        if initial_value is None:
            raise ValueError("initial_value must be specified.")
        if collections is None:
            collections = [GraphKeys.GLOBAL_VARIABLES]
        if not isinstance(collections, list | tuple | set):
            raise ValueError(f"collections must be a list, tuple, or set. Got {collections!r}")
        if constraint is not None and not callable(constraint):
            raise ValueError("The `constraint` argument must be a callable.")
        self._constraint = constraint
        self._set_modes(name, synchronization, aggregation, trainable)
        values = [] if callable(initial_value) else [initial_value]
        with name_scope(name, "Variable", values) as scope, init_scope():
            shape = None if shape is None else TensorShape(shape)
            self._build(scope, initial_value, dtype, shape, validate_shape, caching_device)
        self._storage.variable = self
        self._join_collections([*collections, *[GraphKeys.TRAINABLE_VARIABLES] * bool(self._trainable)])

    def _join_collections(self, keys: list[Any]) -> None:
        self._storage.graph.add_to_collections(keys, self)

    def _set_modes(self, name: str | None, synchronization: Any, aggregation: Any, trainable: bool | None) -> None:
        modes = options.resolve_modes(name, synchronization, aggregation, trainable)
        self._synchronization, self._aggregation, self._trainable = modes

    def _build(
        self, scope: str, initial: Any, dtype: Any, shape: TensorShape | None, validate_shape: bool, caching_device: Any
    ) -> None:
        """Adds the variable's ops to the graph."""
        raise NotImplementedError

    def _build_storage(self, initial: Any, dtype: Any, make_storage: Callable[[Tensor], Tensor]) -> Tensor:
        """Makes the initial value, which it returns, in the scope `Initializer`, and puts it where the storage goes."""
        older = get_default_graph().version
        with name_scope("Initializer"), device(None):
            value = convert(initial() if callable(initial) else initial, dtype, "initial_value")
        self._storage = make_storage(value)
        groups = set(self._storage.op.colocated_with or [self._storage.op.name])
        pending = [value.op]
        while pending:
            op = pending.pop()
            # Other variables that the function made keep their own place.
            if op.id > older and op.name.startswith(self._storage.op.name + "/") and groups - set(op.colocated_with):
                op.colocated_with = tuple(sorted({*groups, *op.colocated_with}))
                pending += [tensor.op for tensor in op.inputs]
        return value

    @classmethod
    def from_ops(
        cls,
        storage: Tensor,
        snapshot: Tensor,
        initializer: Operation,
        initial_value: Tensor | None = None,
        trainable: bool = False,
    ) -> Self:
        """Internal. Wraps ops that exist, adding nothing to the graph or its collections. Call it on a subclass."""
        variable = cls.__new__(cls)
        variable._set_modes(storage.name, None, None, trainable)
        variable._adopt(storage, snapshot, initializer, initial_value)
        return variable

    def _adopt(self, storage: Tensor, snapshot: Tensor, initializer: Operation, initial_value: Tensor | None) -> None:
        self._storage, self._snapshot = storage, snapshot
        storage.variable = storage.variable if storage.variable is not None else self
        self.set_initializer(initializer, initial_value)

    def _adopt_proto(self, saved: Any, scope: str | None) -> None:
        def find(name: str) -> Any:
            return get_default_graph().as_graph_element(with_scope(name, scope)) if name else None

        self._set_modes(saved.variable_name, saved.synchronization, saved.aggregation, saved.trainable)
        names = (saved.variable_name, saved.snapshot_name, saved.initializer_name, saved.initial_value_name)
        self._adopt(*map(find, names))
        if saved.HasField("save_slice_info_def"):
            self._save_slice_info = self.SaveSliceInfo(
                save_slice_info_def=saved.save_slice_info_def, import_scope=scope
            )

    @staticmethod
    def from_proto(variable_def: Any, import_scope: str | None = None) -> Variable:
        """The variable, of ops in the default graph, that a `VariableDef` describes."""
        kind = state.ResourceVariable if variable_def.is_resource else state.RefVariable
        return kind(variable_def=variable_def, import_scope=import_scope)

    def to_proto(self, export_scope: str | None = None) -> Any:
        """This variable as a `VariableDef`, or None if it is outside `export_scope`."""
        if not self._storage.name.startswith(export_scope or ""):
            return None
        parts = {"variable": self._storage, "snapshot": self._snapshot, "initializer": self._initializer_op}
        fields: dict[str, Any] = {
            f"{role}_name": without_scope(part.name, export_scope)  # type: ignore[attr-defined]
            for role, part in {**parts, "initial_value": self._initial_value}.items()
            if part is not None
        }
        fields["is_resource"], fields["trainable"] = self._storage.dtype is dtypes.resource, self._trainable
        fields["synchronization"], fields["aggregation"] = self._synchronization.value, self._aggregation.value
        if self._save_slice_info is not None:
            fields["save_slice_info_def"] = self._save_slice_info.proto_fields(export_scope)
        return hooks.get_serialization().message("VariableDef", fields)

    def set_initializer(self, initializer: Operation, initial_value: Tensor | None) -> None:
        """Internal. Makes this assignment to the variable its initializer from now on."""
        self._initializer_op, self._initial_value = initial_values.mark_initializer(initializer), initial_value

    @property
    def storage(self) -> Tensor:
        """Internal. The reference or the handle: what updates take, and what gradients flow to."""
        return self._storage

    @property
    def name(self) -> str:
        return self._storage.name

    @property
    def _shared_name(self) -> str:
        return self._storage.op.name

    @property
    def dtype(self) -> DType:
        return self._storage.dtype

    @property
    def shape(self) -> TensorShape:
        return self._storage.shape

    @property
    def op(self) -> Operation:
        return self._storage.op

    @property
    def graph(self) -> Graph:
        own, default = self._storage.graph, get_default_graph()
        return default if default.outermost is own else own

    @property
    def device(self) -> str:
        return self._storage.device

    @property
    def initializer(self) -> Operation:
        """The op that gives the variable its initial value."""
        return self._initializer_op

    @property
    def initial_value(self) -> Tensor | None:
        return self._initial_value

    @property
    def trainable(self) -> bool:
        return self._trainable

    @property
    def constraint(self) -> Callable[[Tensor], Tensor] | None:
        """The function that an optimizer applies to the variable after updating it."""
        return self._constraint

    @property
    def synchronization(self) -> VariableSynchronization:
        return self._synchronization

    @property
    def aggregation(self) -> VariableAggregation:
        return self._aggregation

    def get_shape(self) -> TensorShape:
        """Returns `shape`."""
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Adds to what is known of the shape."""
        raise NotImplementedError

    def value(self) -> Tensor:
        """The tensor that ops get when they are given this variable."""
        raise NotImplementedError

    def read_value(self) -> Tensor:
        """A new read, on the current device and after the current control dependencies."""
        raise NotImplementedError

    def _as_graph_element(self) -> Tensor:
        raise NotImplementedError

    def _as_tensor(self, dtype: DType | None, as_ref: bool) -> Tensor:
        raise NotImplementedError

    def _set_save_slice_info(self, save_slice_info: options.SaveSliceInfo) -> None:
        self._save_slice_info = save_slice_info

    def _get_save_slice_info(self) -> options.SaveSliceInfo | None:
        return self._save_slice_info

    # Libraries and optimizers read these by TensorFlow's private names.
    _variable = _handle = property(lambda self: self.storage)
    _unique_id = property(lambda self: self._shared_name)
    _in_graph_mode = property(lambda self: not self.is_eager)

    def initialized_value(self) -> Tensor:
        """The initial value in a step that initializes the variable or finds it empty, and otherwise its value."""
        with self.graph.as_default(), init_scope(), colocate_with(self._storage):
            return initial_values.initialized_value(self._initializer_op)

    def eval(self, session: hooks.Session | None = None) -> Any:
        """The variable's value in `session`, or else in the default session."""
        return self._as_graph_element().eval(session=session)

    def load(self, value: Any, session: hooks.Session | None = None) -> None:
        """Sets the variable in `session`, or else in the default session, without adding an op to the graph."""
        self._initializer_op.run({self._initializer_op.inputs[1]: value}, session)

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        """Sets the variable. Gives the new value, or without `read_value` the op."""
        raise NotImplementedError

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Adds to the variable. Gives the new value, or without `read_value` the op."""
        raise NotImplementedError

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Subtracts from the variable. Gives the new value, or without `read_value` the op."""
        raise NotImplementedError

    def scatter_update(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        """Sets the rows that `sparse_delta` has."""
        return scatters.scatter_update(self, *_parts(sparse_delta), use_locking, name)

    def scatter_add(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        """Adds to the rows that `sparse_delta` has."""
        return scatters.scatter_add(self, *_parts(sparse_delta), use_locking, name)

    def scatter_sub(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        """Subtracts from the rows that `sparse_delta` has."""
        return scatters.scatter_sub(self, *_parts(sparse_delta), use_locking, name)

    def scatter_mul(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        """Multiplies the rows that `sparse_delta` has."""
        return scatters.scatter_mul(self, *_parts(sparse_delta), use_locking, name)

    def scatter_div(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        """Divides the rows that `sparse_delta` has."""
        return scatters.scatter_div(self, *_parts(sparse_delta), use_locking, name)

    def scatter_min(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        """Lowers the rows that `sparse_delta` has to its values, where those are less."""
        return scatters.scatter_min(self, *_parts(sparse_delta), use_locking, name)

    def scatter_max(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        """Raises the rows that `sparse_delta` has to its values, where those are greater."""
        return scatters.scatter_max(self, *_parts(sparse_delta), use_locking, name)

    def batch_scatter_update(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        """See `tf.batch_scatter_update`."""
        return scatters.batch_scatter_update(self, *_parts(sparse_delta), use_locking, name)

    def scatter_nd_update(self, indices: Any, updates: Any, name: str | None = None) -> Any:
        """See `tf.scatter_nd_update`."""
        return scatters.scatter_nd_update(self, indices, updates, name=name)

    def scatter_nd_add(self, indices: Any, updates: Any, name: str | None = None) -> Any:
        """See `tf.scatter_nd_add`."""
        return scatters.scatter_nd_add(self, indices, updates, name=name)

    def scatter_nd_sub(self, indices: Any, updates: Any, name: str | None = None) -> Any:
        """See `tf.scatter_nd_sub`."""
        return scatters.scatter_nd_sub(self, indices, updates, name=name)

    def count_up_to(self, limit: int) -> Tensor:
        """See `tf.count_up_to`."""
        return assignments.count_up_to(self, limit)

    def _strided_slice_assign(self, begin: Tensor, end: Tensor, strides: Tensor, value: Any, **attrs: Any) -> Any:
        """What `v[...].assign(value)` calls."""
        return assign_slice(self, begin, end, strides, value, **attrs)

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


_SIGNATURE = inspect.Signature(list(inspect.signature(Variable.__init__).parameters.values())[1:])


def _parts(sparse_delta: IndexedSlices) -> tuple[Tensor, Tensor]:
    if not isinstance(sparse_delta, IndexedSlices):
        raise TypeError(f"sparse_delta is not IndexedSlices: {sparse_delta}")
    return sparse_delta.indices, sparse_delta.values


def _to_tensor(variable: Variable, dtype: DType | None = None, name: str | None = None, as_ref: bool = False) -> Tensor:
    is_handle = as_ref and dtype is variable.storage.dtype
    if dtype is not None and not is_handle and not dtype.is_compatible_with(variable.dtype):
        raise ValueError(
            f"Incompatible type conversion requested to type '{dtype.name}' "
            f"for variable '{variable.name}' of type '{variable.dtype.name}'"
        )
    return variable._as_tensor(dtype, as_ref)


register_tensor_conversion_function(Variable, _to_tensor)
