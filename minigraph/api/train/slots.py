"""Slots: the variables that an optimizer or an average keeps for a variable or a tensor, named after it."""

from __future__ import annotations

import contextlib
from typing import Any

from minigraph.api.sharding import copy_sharding
from minigraph.framework import TensorShape, colocate_with, constant, dtypes, replicas
from minigraph.ops import arrays, random, state


def is_resource(var: Any) -> bool:
    """Whether `var` is a resource variable, and not a ref variable or a tensor."""
    return isinstance(var, state.Variable) and var.storage.dtype is dtypes.resource


def create_slot(
    primary: Any, name: str, initializer: Any, shape: Any = None, dtype: Any = None, colocates: bool = True
) -> Any:
    """Makes the variable `PRIMARY/name` in the current variable scope, from a tensor or an initializer.

    It lives with `primary` if that is a variable, is of its kind, and is the same part of a partitioned whole.
    """
    is_variable = isinstance(primary, state.Variable)
    is_stored = is_variable or primary.dtype.is_ref
    known_shape = shape if callable(initializer) else getattr(initializer, "shape", None)
    with (
        state.variable_scope(None, f"{primary.op.name}/{name}") as scope,
        colocate_with(primary) if is_stored and colocates else contextlib.nullcontext(),
        replicas.copied_like(primary) if is_variable else contextlib.nullcontext(),
    ):
        scope.set_partitioner(None)
        try:
            slot = state.get_variable(
                "",
                shape=shape if callable(initializer) else None,
                dtype=dtype,
                initializer=initializer,
                trainable=False,
                validate_shape=TensorShape(known_shape).is_fully_defined(),
                use_resource=is_resource(primary) if is_variable else None,
            )
        except ValueError as error:
            if scope.reuse is not True:
                raise
            raise ValueError(
                f"{name} needs a new variable for '{primary.op.name}', but the variable scope has reuse=True, which "
                f"forbids making one. Make this call outside that scope, or use reuse=AUTO_REUSE. The cause: {error}"
            ) from None
    if is_variable and slot.shape.rank == primary.shape.rank:
        copy_sharding(primary, slot)
    if is_variable and primary._save_slice_info:
        _copy_partition(primary, slot)
    return slot


def create_filled_slot(primary: Any, name: str, fill: float) -> Any:
    """A slot of the type and shape of `primary` that starts as `fill` everywhere."""
    dtype = primary.dtype.base_dtype
    if primary.shape.is_fully_defined():
        initializer = random.constant_initializer(fill) if fill else random.zeros_initializer()
        return create_slot(primary, name, initializer, primary.shape, dtype)
    example = primary.initialized_value() if isinstance(primary, state.Variable) else primary
    return create_slot(primary, name, arrays.fill(arrays.shape(example), constant(fill, dtype)))


def _copy_partition(primary: Any, slot: Any) -> None:
    part = primary._save_slice_info
    if slot.shape.rank != primary.shape.rank:
        return
    # Inside a variable scope the slot's name does not start with the primary's, and this cuts it at an odd place. The
    # result is the slot's key in TensorFlow's checkpoints all the same.
    suffix = slot.op.name[len(primary.op.name) + 1 :]
    slot._set_save_slice_info(
        state.Variable.SaveSliceInfo(
            f"{part.full_name}/{suffix}", list(part.full_shape), list(part.var_offset), list(part.var_shape)
        )
    )
