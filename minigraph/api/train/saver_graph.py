"""Builds a saver's ops, with the types and names that TensorFlow gives them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from minigraph.api.train.saveables import SaveableObject
from minigraph.formats.ops import checkpoint_ops
from minigraph.framework import (
    DeviceSpec,
    Operation,
    Tensor,
    colocate_with,
    constant,
    control_dependencies,
    device,
    dtypes,
)
from minigraph.ops import arrays, basic
from minigraph.ops.strings import string_join


def filename_tensor(default: str) -> Tensor:
    """The tensor to feed a checkpoint's prefix to."""
    return basic.placeholder_with_default(basic.placeholder_with_default(default, (), "filename"), (), "Const")


def add_save(filename: Tensor, saveables: Sequence[SaveableObject], is_v1: bool = False) -> Tensor:
    """A tensor that is `filename` once the checkpoint is written."""
    specs = [spec for each in saveables for spec in each.specs]
    arguments = [*_labels(saveables), [spec.tensor for spec in specs]]
    written = (
        checkpoint_ops.save_slices(filename, *arguments, name="save")
        if is_v1
        else checkpoint_ops.save_v2(filename, *arguments)
    )
    with colocate_with(filename), control_dependencies([written]):
        return basic.identity(filename, "control_dependency")


def add_sharded_save(filename: Tensor, saveables: Sequence[SaveableObject], is_v1: bool) -> Tensor:
    """As `add_save`, with one data file for each device."""
    base = filename if is_v1 else string_join([filename, f"_temp_{os.urandom(16).hex()}/part"])
    shards = _by_device(saveables)
    count = constant(len(shards), name="num_shards")
    paths, written = [], []
    for index, (where, members) in enumerate(shards):
        with device(_cpu_of(where)):
            paths.append(checkpoint_ops.sharded_filename(base, index, count))
            written.append(add_save(paths[-1], members, is_v1))
    with control_dependencies(written), device(_cpu_of(shards[-1][0])):
        if is_v1:
            return checkpoint_ops.sharded_filespec(filename, count)
        with control_dependencies([checkpoint_ops.merge_v2_checkpoints(paths, filename)]):
            return basic.identity(filename)


def add_restore(
    filename: Tensor, saveables: Sequence[SaveableObject], reshape: bool = False, name: str = "restore_all"
) -> Operation:
    """An op that sets all the saveables from the checkpoint."""
    with device("/cpu:0"):
        types = [spec.dtype for each in saveables for spec in each.specs]
        values = iter(checkpoint_ops.restore_v2(filename, *_labels(saveables), types))
    assignments = [
        each.restore(
            [next(values) for _ in each.specs], [_shape(spec.tensor) for spec in each.specs] if reshape else None
        )
        for each in saveables
    ]
    return basic.group(*assignments, name=name)


def add_sharded_restore(filename: Tensor, saveables: Sequence[SaveableObject], reshape: bool) -> Operation:
    """As `add_restore`, with one read for each device."""
    shards = []
    for where, members in _by_device(saveables):
        with device(where):
            shards.append(add_restore(filename, members, reshape, "restore_shard"))
    return basic.group(*shards, name="restore_all")


def _labels(saveables: Sequence[SaveableObject]) -> tuple[list[Any], list[str]]:
    specs = [spec for each in saveables for spec in each.specs]
    return [spec.name for spec in specs], [spec.slice_spec for spec in specs]


def _shape(tensor: Tensor) -> Any:
    return tensor.shape if tensor.shape.is_fully_defined() else arrays.shape(tensor, out_type=dtypes.int32)


def _by_device(saveables: Sequence[SaveableObject]) -> list[tuple[str, list[SaveableObject]]]:
    groups: dict[str, list[SaveableObject]] = {}
    for each in saveables:
        groups.setdefault(DeviceSpec.from_string(each.device).to_string(), []).append(each)
    return sorted(groups.items())


def _cpu_of(where: str) -> str:
    spec = DeviceSpec.from_string(where)
    return DeviceSpec(spec.job, spec.replica, spec.task, "CPU", 0).to_string()
