"""The ops that stand for a variable's storage, and those that read it."""

from __future__ import annotations

from minigraph.framework import dtypes
from minigraph.framework.conversion import constant
from minigraph.framework.dtypes import DType
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.operation import Operation
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Value, prim
from minigraph.ops import arrays, autodiff
from minigraph.ops.arrays.gathering import gathered_points
from minigraph.ops.core import (
    OPS,
    Lowered,
    Slot,
    State,
    TypeAttr,
    element_of,
    index_type,
    lowering,
    op,
    scalar,
)
from minigraph.ops.core.declaration import Attrs
from minigraph.ops.core.gradient_registry import accepts_slices
from minigraph.ops.core.lowering import snapshot
from minigraph.ops.core.signature import InputType

REF_VARIABLE_TYPES = ("Variable", "VariableV2")


def require_element(slot: Slot, element: Element) -> None:
    """Variables that share a name, and ops given a bare handle, may disagree on the type."""
    if isinstance(slot.value, Value) and slot.value.element is not element:
        message = "Trying to use variable {} with wrong dtype. It holds {}, not {}"
        prim.fail(message, slot.key, slot.value.element.numpy.name, element.numpy.name)


def aliased(tensor: Tensor) -> Tensor:
    """The tensor at the start of a chain of identities."""
    while tensor.op.type == "Identity":
        tensor = tensor.op.inputs[0]
    return tensor


def handle_type(handle: Tensor) -> tuple[DType | None, TensorShape]:
    """The dtype and shape of the variable behind a resource handle, as far as the graph tells."""
    source = aliased(handle).op
    return (source.attrs["dtype"], source.attrs["shape"]) if source.type == "VarHandleOp" else (None, unknown_shape())


def stored_shape(op: Operation) -> TensorShape:
    """The static shape of the variable, of either kind, that is the op's first input."""
    if op.inputs[0].dtype is not dtypes.resource:
        return op.inputs[0].shape
    dtype, shape = handle_type(op.inputs[0])
    used = op.attrs.get("dtype", op.attrs.get("T"))
    if dtype is not None and used is not None and used is not dtype:
        verb, expected, found = ("read", used, dtype) if op.outputs else ("assign", dtype, used)
        raise ValueError(
            f"Trying to {verb} variable with wrong dtype. "
            f"Expected {dtypes.message_name(expected)} got {dtypes.message_name(found)}"
        )
    return shape


def _variable_state(name: str, attrs: Attrs) -> State:
    name = attrs["shared_name"] or name
    # No op's name has a colon, so a container's variable cannot be mistaken for one in a name scope.
    return State(f"{attrs['container']}:{name}" if attrs["container"] else name)


def _open_slot(shape: TensorShape, dtype: DType) -> Slot:
    slot = lowering().state()
    require_element(slot, element_of(dtype))
    slot.declared_shape = shape
    return slot


def _legacy_shape(shape: TensorShape) -> TensorShape:
    """The first version of the op cannot tell a scalar from an unknown shape."""
    return shape if shape.rank else unknown_shape()


@op(
    "Variable",
    out="dtype_ref",
    shape=lambda op: _legacy_shape(op.attrs["shape"]),
    state=_variable_state,
    differentiable=False,
)
def legacy_variable(*, shape: TensorShape, dtype: DType, container: str = "", shared_name: str = "") -> Slot:
    return _open_slot(_legacy_shape(shape), dtype)


@op("VariableV2", out="dtype_ref", shape=lambda op: op.attrs["shape"], state=_variable_state, differentiable=False)
def variable_v2(*, shape: TensorShape, dtype: DType, container: str = "", shared_name: str = "") -> Slot:
    return _open_slot(shape, dtype)


@op("VarHandleOp", out=dtypes.resource, shape=scalar, state=_variable_state, differentiable=False)
def var_handle(*, dtype: DType, shape: TensorShape, container: str = "", shared_name: str = "") -> Slot:
    return _open_slot(shape, dtype)


@op("ReadVariableOp", types={"resource": dtypes.resource}, out="dtype", shape=stored_shape, foldable=False)
def read_variable(resource: Slot, *, dtype: DType) -> Lowered:
    require_element(resource, element_of(dtype))
    return snapshot(resource)


@read_variable.gradient
@accepts_slices
def _read_gradient(op: Operation, grad: Tensor | IndexedSlices) -> Tensor | IndexedSlices:
    return grad


@op(
    "IsVariableInitialized",
    types={"ref": TypeAttr("dtype")},
    out=dtypes.bool,
    shape=scalar,
    foldable=False,
    differentiable=False,
)
def ref_is_initialized(ref: Slot) -> Value:
    return prim.constant(ref.is_initialized)


@op(
    "VarIsInitializedOp",
    types={"resource": dtypes.resource},
    out=dtypes.bool,
    shape=scalar,
    foldable=False,
    differentiable=False,
)
def resource_is_initialized(resource: Slot) -> Value:
    return prim.constant(resource.is_initialized)


@op(
    "VariableShape",
    types={"input": dtypes.resource},
    out="out_type",
    shape=lambda op: TensorShape([stored_shape(op).rank]),
    foldable=False,
    differentiable=False,
)
def variable_shape(input: Slot, *, out_type: DType = dtypes.int32) -> Value:
    return prim.from_sizes(input.read().shape, element_of(out_type))


def _shape_tensor(handle: Tensor, dtype: DType) -> Tensor:
    _, shape = handle_type(handle)
    return constant(shape.as_list(), dtype) if shape.is_fully_defined() else variable_shape(handle, dtype)


def _gathered_shape(op: Operation) -> TensorShape:
    batch = op.attrs["batch_dims"]
    if batch < 0:
        raise ValueError(f"batch_dims must not be negative, but is {batch}")
    stored, indices = stored_shape(op).with_rank_at_least(batch + 1), op.inputs[1].shape.with_rank_at_least(batch)
    if stored.rank is None or indices.rank is None:
        return unknown_shape()
    return stored[:batch].merge_with(indices[:batch]) + indices[batch:] + stored[batch + 1 :]


_INDEXED_RESOURCE: dict[str, InputType] = {"resource": dtypes.resource, "indices": index_type("Tindices")}


@op("ResourceGather", types=_INDEXED_RESOURCE, out="dtype", shape=_gathered_shape, foldable=False)
def resource_gather(
    resource: Slot, indices: Value, *, dtype: DType, batch_dims: int = 0, validate_indices: bool = True
) -> Lowered:
    require_element(resource, element_of(dtype))
    return arrays.gather_along(resource.read(), indices, batch_dims, batch_dims)


@resource_gather.gradient
def _gather_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | IndexedSlices, None]:
    handle, indices = op.inputs
    if batch := op.attrs["batch_dims"]:
        # Slices can only name whole rows, so this gradient is the dense one of the plain op.
        whole = read_variable(handle, grad.dtype)
        with autodiff.GradientTape() as tape:
            tape.watch(whole)
            gathered = arrays.gather(whole, indices, axis=batch, batch_dims=batch)
        return tape.gradient(gathered, whole, grad), None
    return arrays.gathered_rows(grad, indices, _shape_tensor(handle, dtypes.int32)), None


def _gathered_nd_shape(op: Operation) -> TensorShape:
    stored, indices = stored_shape(op), op.inputs[1].shape.with_rank_at_least(1)
    depth = indices[-1].value
    if stored.rank is None or depth is None:
        return unknown_shape()
    return indices[:-1] + stored.with_rank_at_least(depth)[depth:]


@op("ResourceGatherNd", types=_INDEXED_RESOURCE, out="dtype", shape=_gathered_nd_shape, foldable=False)
def resource_gather_nd(resource: Slot, indices: Value, *, dtype: DType) -> Lowered:
    require_element(resource, element_of(dtype))
    return OPS["GatherNd"].lower([resource, indices], {})[0]


@resource_gather_nd.gradient
def _gather_nd_gradient(op: Operation, grad: Tensor) -> tuple[Tensor | IndexedSlices, None]:
    handle, indices = op.inputs
    return gathered_points(grad, indices, _shape_tensor(handle, indices.dtype.base_dtype)), None
