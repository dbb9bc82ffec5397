"""The ops that write and read checkpoints. The code for the files loads when one of them first runs."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.formats.files import local_path
from minigraph.framework import dtypes, errors
from minigraph.framework.dtypes import DType
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList, constant_value, host_op, scalar, unknown
from minigraph.ops.core.hosting import invalid
from minigraph.ops.strings.common import strings


def _path(array: Array) -> str:
    if array.size != 1:
        raise invalid(f"A path must be one string, but has shape {array.shape}.")
    return local_path(array.item())


def _labelled(names: Array, specs: Array, items: Any) -> list[tuple[str, str, Any]]:
    from minigraph.formats.checkpoint.naming import tensor_name

    if not names.size == specs.size == len(items):
        message = f"Got {names.size} names and {specs.size} slices for {len(items)} tensors."
        raise invalid(message)
    return list(zip(map(tensor_name, names.flat), map(tensor_name, specs.flat), items))


def _save(version: int, path: Array, names: Array, specs: Array, tensors: list[Array]) -> None:
    from minigraph.formats.checkpoint import saving

    saving.save_tensors(_path(path), _labelled(names, specs, tensors), version)


def _restore(path: Array, names: Array, specs: Array, types: tuple[DType, ...]) -> list[Array]:
    from minigraph.formats.checkpoint import open_again, restoring

    reader = open_again(_path(path))
    wanted = [restoring.Wanted(*each) for each in _labelled(names, specs, types)]
    restoring.check_fit(reader, wanted)
    return restoring.read_tensors(reader, wanted)


def _sliced_shapes(specs: Tensor, count: int) -> list[TensorShape]:
    from minigraph.formats.checkpoint.naming import tensor_name
    from minigraph.formats.checkpoint.region import parse_slice

    known = constant_value(specs)
    if known is None:
        return [unknown_shape()] * count
    if known.size != count:
        raise ValueError(f"The number of slices, {known.size}, is not that of the tensors, {count}.")
    try:
        slices = [parse_slice(tensor_name(spec)) for spec in known.flat]
    except errors.InvalidArgumentError as error:
        raise ValueError(error.message) from None
    return [TensorShape(each and each.region.shape) for each in slices]


_V2_TYPES = strings("prefix", "tensor_names", "shape_and_slices")
_V2_RANKS = {"prefix": 0, "tensor_names": 1, "shape_and_slices": 1}


@host_op("SaveV2", out=None, types={**_V2_TYPES, "tensors": TypeList("dtypes")}, ranks=_V2_RANKS)
def save_v2(prefix: Array, tensor_names: Array, shape_and_slices: Array, tensors: list[Array]) -> None:
    _save(2, prefix, tensor_names, shape_and_slices, tensors)


@host_op(
    "RestoreV2",
    out=lambda attrs: attrs["dtypes"],
    types=_V2_TYPES,
    ranks=_V2_RANKS,
    shape=lambda op: _sliced_shapes(op.inputs[2], len(op.outputs)),
)
def restore_v2(
    prefix: Array, tensor_names: Array, shape_and_slices: Array, *, dtypes: tuple[DType, ...]
) -> list[Array]:
    return _restore(prefix, tensor_names, shape_and_slices, dtypes)


@host_op("MergeV2Checkpoints", out=None, types=strings("checkpoint_prefixes", "destination_prefix"))
def merge_v2_checkpoints(
    checkpoint_prefixes: Array, destination_prefix: Array, *, delete_old_dirs: bool = True
) -> None:
    from minigraph.formats.checkpoint.bundle_writer import merge_bundles

    merge_bundles(list(map(local_path, checkpoint_prefixes.flat)), _path(destination_prefix), delete_old_dirs)


# In a job whose ranks split variables, the three ops above become these. No user's graph has them.
@host_op("_SaveParts", out=None, types={**_V2_TYPES, "tensors": TypeList("dtypes")})
def save_parts(
    prefix: Array, tensor_names: Array, shape_and_slices: Array, tensors: list[Array], *, parts: Any
) -> None:
    from minigraph.formats.checkpoint.parts import save_parts

    save_parts(_path(prefix), _labelled(tensor_names, shape_and_slices, tensors), parts)


@host_op("_RestoreParts", out=lambda attrs: attrs["dtypes"], types=_V2_TYPES, shape=unknown)
def restore_parts(
    prefix: Array, tensor_names: Array, shape_and_slices: Array, *, dtypes: tuple[DType, ...], parts: Any
) -> list[Array]:
    from minigraph.formats.checkpoint.parts import restore_parts

    return restore_parts(_path(prefix), _labelled(tensor_names, shape_and_slices, dtypes), parts)


@host_op("_MergeParts", out=None, types=strings("checkpoint_prefixes", "destination_prefix"))
def merge_parts(checkpoint_prefixes: Array, destination_prefix: Array, *, delete_old_dirs: bool = True) -> None:
    from minigraph.formats.checkpoint.parts import merge_parts

    merge_parts(list(map(local_path, checkpoint_prefixes.flat)), _path(destination_prefix), delete_old_dirs)


@host_op("Save", out=None, types={**strings("filename", "tensor_names"), "data": TypeList("T")})
def save(filename: Array, tensor_names: Array, data: list[Array]) -> None:
    _save(1, filename, tensor_names, np.full(len(data), b"", object), data)


@host_op(
    "SaveSlices", out=None, types={**strings("filename", "tensor_names", "shapes_and_slices"), "data": TypeList("T")}
)
def save_slices(filename: Array, tensor_names: Array, shapes_and_slices: Array, data: list[Array]) -> None:
    _save(1, filename, tensor_names, shapes_and_slices, data)


@host_op("Restore", out="dt", types=strings("file_pattern", "tensor_name"), shape=unknown)
def restore(file_pattern: Array, tensor_name: Array, *, dt: DType, preferred_shard: int = -1) -> Array:
    return _restore(file_pattern, tensor_name, np.array(b"", object), (dt,))[0]


@host_op(
    "RestoreSlice",
    out="dt",
    types=strings("file_pattern", "tensor_name", "shape_and_slice"),
    shape=lambda op: _sliced_shapes(op.inputs[2], 1),
)
def restore_slice(
    file_pattern: Array, tensor_name: Array, shape_and_slice: Array, *, dt: DType, preferred_shard: int = -1
) -> Array:
    return _restore(file_pattern, tensor_name, shape_and_slice, (dt,))[0]


_SHARD_TYPES = {**strings("basename"), "shard": dtypes.int32, "num_shards": dtypes.int32}


@host_op("ShardedFilename", out=dtypes.string, types=_SHARD_TYPES, shape=scalar)
def sharded_filename(basename: Array, shard: Array, num_shards: Array) -> bytes:
    return b"%s-%05d-of-%05d" % (basename.item(), shard.item(), num_shards.item())


@host_op("ShardedFilespec", out=dtypes.string, types=_SHARD_TYPES, shape=scalar)
def sharded_filespec(basename: Array, num_shards: Array) -> bytes:
    return b"%s-?????-of-%05d" % (basename.item(), num_shards.item())
