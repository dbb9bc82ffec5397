"""What a saver stores: variables, their slices, and other state that says how to save and restore it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from minigraph.formats.checkpoint.object_graph import VARIABLE_VALUE
from minigraph.framework import DType, Tensor, TensorShape, device, dtypes
from minigraph.framework.names import as_name
from minigraph.ops import arrays, basic, state
from minigraph.ops.state import assignments, storage


class SaveSpec:
    """One tensor to store under `name`, or a function that gives it. `slice_spec` is empty for a whole tensor."""

    def __init__(
        self, tensor: Any, slice_spec: str, name: str, dtype: DType | None = None, device: str | None = None
    ) -> None:
        if callable(tensor) and dtype is None:
            raise ValueError(f"The tensor to save as {name!r} is given as a function, so it needs a dtype.")
        self._tensor, self.slice_spec, self.name = tensor, slice_spec, name
        self.dtype: DType = (tensor.dtype if dtype is None else dtype).base_dtype
        self.device: str = getattr(tensor, "device", "") if device is None else device

    @property
    def tensor(self) -> Any:
        return self._tensor() if callable(self._tensor) else self._tensor


class SaveableObject:
    """State that is stored as the tensors `specs`. `op` is its identity, so that it is not restored twice."""

    def __init__(self, op: Any, specs: Sequence[SaveSpec], name: str) -> None:
        self.op, self.specs, self.name = op, specs, name

    @property
    def device(self) -> str:
        return self.specs[0].device

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Sequence[Any] | None) -> Any:
        """Returns the op that sets the state from one tensor for each spec."""
        raise NotImplementedError(f"{type(self).__name__} does not define restore.")


class VariableSaveable(SaveableObject):
    """A variable of either kind, or the reference or handle of one."""

    def __init__(self, variable: Any, slice_spec: str, name: str) -> None:
        self._distributed = variable if hasattr(variable, "whole_value") else None
        place = _storage_of(variable.primary if self._distributed is not None else variable, name)
        self.shape: TensorShape
        if place.dtype is dtypes.resource:
            dtype, self.shape = storage.handle_type(place)
            assert dtype is not None
            has_read = isinstance(variable, state.Variable) and not variable.is_eager
            value = variable._as_graph_element() if has_read else None
            value = value if self._distributed is None else variable.whole_value()
            spec = SaveSpec(
                value if value is not None else lambda: storage.read_variable(place, dtype),
                slice_spec,
                name,
                dtype,
                place.device,
            )
        else:
            self.shape, spec = place.shape, SaveSpec(place, slice_spec, name)
        super().__init__(place, [spec], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Sequence[Any] | None) -> Any:
        (value,) = restored_tensors
        if restored_shapes is None:
            value.set_shape(self.shape)
        else:
            value = arrays.reshape(value, restored_shapes[0])
        if self._distributed is not None:
            shares = zip(self._distributed.values, self._distributed.shares(value))
            return basic.group([VariableSaveable(copy, "", self.name).restore([share], None) for copy, share in shares])
        if self.op.dtype is dtypes.resource:
            with device(self.device):
                return assignments.assign_resource(self.op, basic.identity(value))
        with self.op.graph.colocate_with(self.op):
            return assignments.assign_ref(self.op, value, restored_shapes is None and self.shape.is_fully_defined())


def _storage_of(variable: Any, name: str | None = None) -> Tensor:
    if isinstance(variable, state.Variable):
        return variable.storage
    if isinstance(variable, Tensor):
        place = storage.aliased(variable.op.inputs[0]) if variable.op.type == "ReadVariableOp" else variable
        if place.op.type in (*storage.REF_VARIABLE_TYPES, "VarHandleOp"):
            return place
    where = f" as {name!r}" if name else ""
    raise TypeError(f"Variable to save{where} is not a Variable: {variable!r}")


def variable_name(variable: Any) -> str:
    """The key under which a saver stores a variable by default. The parts of a partitioned one share theirs."""
    if part := getattr(variable, "_save_slice_info", None):
        return str(part.full_name)
    if isinstance(variable, state.Variable):
        return variable._shared_name
    return variable.name if isinstance(variable, state.PartitionedVariable) else _storage_of(variable).op.name


def own_saveables(item: Any) -> Mapping[str, Any] | None:
    """The saveables, or functions that make one from a `name`, by which an object stores its own state."""
    gather = getattr(item, "_gather_saveables_for_checkpoint", None)
    return gather() if gather else None


def by_checkpoint_name(items: Any) -> dict[str, Any]:
    """Keys variables as a saver does by default. The parts of a partitioned variable become one list."""
    if not isinstance(items, Iterable) or isinstance(items, Tensor | state.Variable | str):
        raise TypeError(f"Variables to save should be passed in a dict or a list: {items!r}")
    named: dict[str, Any] = {}
    for item in _unnested(items):
        if part := getattr(item, "_save_slice_info", None):
            if not isinstance(parts := named.setdefault(part.full_name, []), list):
                raise ValueError(f"Mixing slices and non-slices with the same name: {part.full_name}")
            if not any(item is other for other in parts):
                parts.append(item)
            continue
        is_variable = isinstance(item, state.Variable) or not (hasattr(item, "specs") or own_saveables(item))
        name = variable_name(item) if is_variable else item.name
        if named.setdefault(name, item) is not item:
            raise ValueError(f"At least two variables have the same name: {name}")
    return named


def _unnested(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if isinstance(item, list | tuple | state.PartitionedVariable):
            yield from _unnested(item)
        else:
            yield item


def saveables_of(var_list: Any) -> list[SaveableObject]:
    """The saveables for a list of variables, or a dictionary of them by their keys, in the order of the keys."""
    named = var_list if isinstance(var_list, Mapping) else by_checkpoint_name(var_list)
    for name in named:
        if not isinstance(name, str | bytes):
            raise TypeError(f"The names of the variables to save must be strings. Not a string: {name!r}")
    saveables = [each for name in sorted(named, key=as_name) for each in _saveables_named(as_name(name), named[name])]
    names: dict[int, str] = {}
    for each in saveables:
        if each.op is not None and id(each.op) in names:
            raise ValueError(f"The same saveable will be restored with two names: {names[id(each.op)]}, {each.name}")
        names[id(each.op)] = each.name
    return saveables


def saveables_for_attribute(key: str, item: Any, attribute: str) -> Iterator[SaveableObject]:
    """The saveables for one of the values that an object stores."""
    make = (own_saveables(item) or {}).get(attribute, item)
    source = make(name=key) if callable(make) else make
    if not isinstance(source, state.Variable):
        yield from _saveables_named(key, source)
    else:
        # Under the name of its whole, a part is a slice. Under its own path it is a tensor like any other.
        part = source._save_slice_info
        yield VariableSaveable(source, part.spec if part and part.full_name == key else "", key)


def _saveables_named(name: str, item: Any) -> Iterator[SaveableObject]:
    if hasattr(item, "specs"):
        yield item
    elif isinstance(item, list | tuple | state.PartitionedVariable):
        parts = [getattr(variable, "_save_slice_info", None) for variable in item]
        if not all(parts):
            raise ValueError(f"Slices must all be slices of a partitioned variable, but {name!r} is {item!r}.")
        if len(wholes := {part.full_name for part in parts if part}) > 1:
            raise ValueError(f"Slices must all be from the same tensor, but {name!r} has some of {sorted(wholes)}.")
        yield from (VariableSaveable(variable, part.spec, name) for variable, part in zip(item, parts) if part)
    elif own := own_saveables(item):
        for attribute in own:
            key = name if attribute == VARIABLE_VALUE else f"{name}_{attribute}"
            yield from saveables_for_attribute(key, item, attribute)
    else:
        yield VariableSaveable(item, "", name)
