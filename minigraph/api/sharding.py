"""Says how tensors and variables are split among devices. The compiler works out the rest of the step.

The functions take the arguments of TensorFlow's `xla_sharding`. Each marks the op that makes `tensor` and returns
`tensor`; with `use_sharding_op`, it returns a new, marked tensor, whose gradient is marked too.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.framework import TensorShape, convert_to_tensor
from minigraph.ops import state
from minigraph.ops.distributed import tilings
from minigraph.ops.distributed.tilings import Tiling

__all__ = [
    "assign_device",
    "copy_sharding",
    "get_tensor_sharding",
    "mesh_split",
    "replicate",
    "split",
    "tile",
]


def _as_target(tensor: Any) -> Any:
    return tensor if isinstance(tensor, state.Variable) else convert_to_tensor(tensor)


def _annotate(
    tensor: Any, data: bytes, as_tuple: bool, use_sharding_op: bool, unspecified_dims: Sequence[int] | None = None
) -> Any:
    tensor, tiling = _as_target(tensor), tilings.decode(data)
    rank = len(tiling.tiles) if tiling and tiling.tiles else tensor.shape.rank
    if tensor.shape.rank not in (None, rank):
        raise ValueError(f"The sharding is for a tensor of rank {rank}, but {tensor!r} has shape {tensor.shape}.")
    if unspecified_dims and not (use_sharding_op and all(0 <= axis < (rank or 0) for axis in unspecified_dims)):
        raise ValueError(f"unspecified_dims needs use_sharding_op=True and axes of the tensor, not {unspecified_dims}.")
    if use_sharding_op:
        tensor = tilings.with_sharding_op(tensor, data, unspecified_dims or ())
    if tensor.is_eager:
        return tensor
    if as_tuple or len(tensor.op.outputs) > 1:
        earlier = tilings.members_of(tilings.annotation_of(tensor.op.attrs) or b"")
        members = earlier or [b""] * len(tensor.op.outputs)
        members[getattr(tensor, "value_index", 0)] = data
        data = tilings.encode_members(members)
    for each in getattr(tensor, "values", [tensor]) if isinstance(tensor, state.Variable) else [tensor]:
        each.op.attrs[tilings.ATTRIBUTE] = data
    return tensor


def _devices(array: Any, argument: str) -> np.ndarray[Any, Any]:
    devices = np.asarray(array)
    if devices.dtype.kind not in "iu":
        raise TypeError(f"{argument} must be an array of device numbers, not {array!r}.")
    if not devices.size or devices.min() < 0 or len(np.unique(devices)) < devices.size:
        raise ValueError(f"{argument} must list distinct devices, numbered from 0, but is {devices.tolist()}.")
    return devices


def replicate(tensor: Any, assign_tuple_sharding: bool = False, use_sharding_op: bool = False) -> Any:
    """Every device holds all of `tensor`."""
    return _annotate(tensor, Tiling().encode(), assign_tuple_sharding, use_sharding_op)


def assign_device(tensor: Any, device: int, assign_tuple_sharding: bool = False, use_sharding_op: bool = False) -> Any:
    """`tensor` is whole on this device. All devices run one program, so the others hold it too."""
    tiling = Tiling((), tuple(_devices([operator.index(device)], "device").tolist()))
    return _annotate(tensor, tiling.encode(), assign_tuple_sharding, use_sharding_op)


def tile(
    tensor: Any,
    tile_assignment: Any,
    assign_tuple_sharding: bool = False,
    use_sharding_op: bool = False,
    unspecified_dims: Sequence[int] | None = None,
) -> Any:
    """Cuts `tensor` into a grid of the shape of `tile_assignment`, which gives the device of each tile."""
    devices = _devices(tile_assignment, "tile_assignment")
    data = Tiling(devices.shape, tuple(devices.ravel().tolist())).encode()
    return _annotate(tensor, data, assign_tuple_sharding, use_sharding_op, unspecified_dims)


def split(
    tensor: Any,
    split_dimension: int,
    num_devices: int,
    assign_tuple_sharding: bool = False,
    use_sharding_op: bool = False,
    input_shape: Any = None,
) -> Any:
    """Cuts one axis into a part for each of the first `num_devices` devices. `input_shape` stands in for its shape."""
    tensor = _as_target(tensor)
    shape = tensor.shape if input_shape is None else TensorShape(input_shape)
    if shape.rank is None or not -shape.rank <= split_dimension < shape.rank:
        raise ValueError(f"Cannot split dimension {split_dimension} of a tensor of shape {shape}.")
    size = shape.as_list()[split_dimension]
    if num_devices < 1 or (size is not None and size < num_devices):
        raise ValueError(f"Cannot split dimension {split_dimension} of the shape {shape} among {num_devices} devices.")
    tiles = [1] * shape.rank
    tiles[split_dimension] = num_devices
    return tile(tensor, np.arange(num_devices).reshape(tiles), assign_tuple_sharding, use_sharding_op)


def mesh_split(
    tensor: Any,
    device_mesh: Any,
    tensor_split_dims_mapping: Sequence[int],
    use_sharding_op: bool = False,
    manual_mesh_dims: Sequence[int] | None = None,
    unspecified_dims: Sequence[int] | None = None,
) -> Any:
    """Splits axis `i` of `tensor` along the axis `tensor_split_dims_mapping[i]` of the mesh, or for -1 not at all.

    `device_mesh` is an array of device numbers, of any rank. The tensor is replicated along its other axes.
    """
    if manual_mesh_dims:
        raise NotImplementedError("The compiler partitions along every axis of a mesh: there are no manual_mesh_dims.")
    mesh, mapping = _devices(device_mesh, "device_mesh"), [*map(operator.index, tensor_split_dims_mapping)]
    used = [axis for axis in mapping if axis != -1]
    if len(set(used)) < len(used) or not all(0 <= axis < mesh.ndim for axis in used):
        raise ValueError(
            f"Each entry of tensor_split_dims_mapping must be -1 or another axis of the mesh, which has shape "
            f"{list(mesh.shape)}, but they are {mapping}."
        )
    devices = mesh.transpose([*used, *(axis for axis in range(mesh.ndim) if axis not in used)]).ravel().tolist()
    tiling = Tiling(tuple(1 if axis == -1 else mesh.shape[axis] for axis in mapping), tuple(devices))
    return _annotate(tensor, tiling.encode(len(used) < mesh.ndim), False, use_sharding_op, unspecified_dims)


def get_tensor_sharding(tensor: Any) -> bytes | None:
    """The annotation of the op that makes `tensor`, as a serialized `OpSharding` of XLA, or None."""
    is_in_graph = hasattr(tensor, "is_eager") and not tensor.is_eager
    return tilings.annotation_of(tensor.op.attrs) if is_in_graph else None


def copy_sharding(from_tensor: Any, to_tensor: Any, use_sharding_op: bool = False) -> Any:
    """Annotates `to_tensor` as `from_tensor` is, if it is."""
    if (data := get_tensor_sharding(from_tensor)) is None:
        return to_tensor
    if members := tilings.members_of(data):
        data = members[getattr(from_tensor, "value_index", 0)]
    return _annotate(to_tensor, data, False, use_sharding_op)
