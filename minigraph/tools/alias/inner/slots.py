"""The makers of slots, for those who write optimizers."""

from __future__ import annotations

from typing import Any

from minigraph.api.train import slots
from minigraph.framework import TensorShape
from minigraph.ops import arrays, random, state

__all__ = ["create_slot", "create_slot_with_initializer", "create_zeros_slot"]


def create_slot(primary: Any, val: Any, name: str, colocate_with_primary: bool = True) -> Any:
    return slots.create_slot(primary, name, val, colocates=colocate_with_primary)


def create_slot_with_initializer(
    primary: Any, initializer: Any, shape: Any, dtype: Any, name: str, colocate_with_primary: bool = True
) -> Any:
    return slots.create_slot(primary, name, initializer, TensorShape(shape), dtype, colocate_with_primary)


def create_zeros_slot(primary: Any, name: str, dtype: Any = None, colocate_with_primary: bool = True) -> Any:
    dtype = dtype or primary.dtype.base_dtype
    if primary.shape.is_fully_defined():
        return slots.create_slot(primary, name, random.zeros_initializer(), primary.shape, dtype, colocate_with_primary)
    example = primary.initialized_value() if isinstance(primary, state.Variable) else primary
    return slots.create_slot(primary, name, arrays.zeros(arrays.shape(example), dtype), colocates=colocate_with_primary)
