"""Changing the type of a tensor's elements."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import (
    DType,
    IndexedSlices,
    Operation,
    Tensor,
    as_dtype,
    convert_to_tensor,
    dtypes,
    is_tensor,
    name_scope,
)
from minigraph.framework.sparse_tensor import SparseTensor, with_values
from minigraph.ir import Element, Value, prim
from minigraph.ir.scalars import ORDERED
from minigraph.ops import arrays, maths
from minigraph.ops.core import NUMERIC, TypeAttr, element_of, op, unchanged
from minigraph.ops.core.gradient_registry import accepts_slices
from minigraph.ops.maths.arithmetic import maximum, minimum

_UNSIGNED = {1: Element.U8, 2: Element.U16, 4: Element.U32, 8: Element.U64}


def _drop_excess_precision(x: Value, target: Element) -> Value:
    have, want = (int(each.float_info.nmant) for each in (x.element, target))
    if have <= want:
        return x
    bits = prim.bitcast(x, _UNSIGNED[x.element.bytes])
    return prim.select(prim.eq(x, x), prim.bitcast(bits >> (have - want) << (have - want), x.element), x)


@op("Cast", types={"x": TypeAttr("SrcT")}, out="DstT", shape=unchanged)
def _cast(x: Value, *, DstT: DType, Truncate: bool = False) -> Value:
    target = element_of(DstT)
    if target is not x.element and not {x.element, target} <= ORDERED:
        source = dtypes.message_name(as_dtype(x.element.numpy))
        prim.fail("Cast {} to {} is not supported", source, dtypes.message_name(DstT), error="UnimplementedError")
    if Truncate and x.element.is_float and target.is_float:
        x = _drop_excess_precision(x, target)
    return prim.convert(x, target)


@_cast.gradient
@accepts_slices
def _cast_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    source = op.inputs[0].dtype
    return [cast(grad, source) if source.is_floating and grad.dtype.is_floating else None]


def cast(x: Any, dtype: Any, name: str | None = None) -> Any:
    """Converts a tensor, or `IndexedSlices`, to another type. A float becomes an integer by rounding toward zero."""
    target = as_dtype(dtype).base_dtype
    if is_tensor(x) and x.dtype is target:
        return x
    with name_scope(name, "Cast", [x]) as scope:
        if isinstance(x, IndexedSlices):
            return IndexedSlices(cast(x.values, target, scope), x.indices, x.dense_shape)
        if isinstance(x, SparseTensor):
            return with_values(x, cast(x.values, target, scope))
        x = convert_to_tensor(x, name="x")
        if x.dtype.base_dtype is not target and (x.dtype.is_complex or target.is_complex):
            return maths.complexes.cast_parts(x, target, scope)
        return x if x.dtype.base_dtype is target else _cast(x, target, name=scope)


def _nearest_within(limit: Any, dtype: DType) -> Any:
    """The number of this type that is nearest to `limit` without being farther from zero."""
    if dtype.is_integer:
        return int(max(dtype.min, min(dtype.max, _exactly(limit))))
    nearest = np.array(max(float(dtype.min), min(float(dtype.max), float(limit))), dtype.numpy_dtype)
    return np.nextafter(nearest, np.zeros_like(nearest)) if abs(float(nearest)) > abs(_exactly(limit)) else nearest


def _exactly(number: Any) -> float:
    """Python compares its own integers and floats without rounding either."""
    return number if isinstance(number, int) else float(number)


def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    """As `cast`, but a value beyond the range of `dtype` becomes the nearest end of that range."""
    with name_scope(name, "saturate_cast", [value]) as scope:
        x = convert_to_tensor(value, name="value")
        source, target = x.dtype.base_dtype, as_dtype(dtype).base_dtype
        has_infinity_to_lose = source.is_floating and target.is_integer
        clamped = x
        unreachable = []
        for own, limit, clamp in ((source.min, target.min, maximum), (source.max, target.max, minimum)):
            if has_infinity_to_lose or abs(_exactly(own)) > abs(_exactly(limit)):
                bound = _nearest_within(limit, source)
                clamped = clamp(clamped, bound)
                if has_infinity_to_lose and float(bound) != limit:
                    unreachable.append((x < bound if clamp is maximum else x > bound, limit))
        result: Tensor = cast(clamped, target, None if unreachable else scope)
        # No float32 is the greatest int32, so clamping alone would stop short of it.
        for position, (is_beyond, limit) in enumerate(unreachable, 1):
            result = arrays.where_v2(is_beyond, limit, result, scope if position == len(unreachable) else None)
        return result


@op("Bitcast", dtypes=NUMERIC, out="type")
def bitcast(input: Value, *, type: DType) -> Value:
    """The same bytes as another type. A narrower type adds a last axis, and a wider one uses it up."""
    if type not in NUMERIC:
        prim.fail("Cannot bitcast to {}", type.name)
    target = element_of(type)
    have, want = input.element.bytes, target.bytes
    if have == want:
        return prim.bitcast(input, target)
    wide, parts = _UNSIGNED[max(have, want)], max(have, want) // min(have, want)
    shifts = prim.iota([parts], 0, wide) * (8 * min(have, want))
    bits = prim.bitcast(input, _UNSIGNED[have])
    if have > want:
        return prim.bitcast(prim.convert(prim.expand_dims(bits, bits.rank) >> shifts, _UNSIGNED[want]), target)
    message = "Cannot bitcast due to shape: the last size of {} must be {}"
    bits = prim.conform(bits, (*bits.shape[:-1], parts), message, bits.shape, parts)
    return prim.bitcast(prim.reduce("or", prim.convert(bits, wide) << shifts, [bits.rank - 1]), target)


def to_float(x: Any, name: str = "ToFloat") -> Any:
    """Casts to float32."""
    return cast(x, dtypes.float32, name)


def to_double(x: Any, name: str = "ToDouble") -> Any:
    """Casts to float64."""
    return cast(x, dtypes.float64, name)


def to_bfloat16(x: Any, name: str = "ToBFloat16") -> Any:
    """Casts to bfloat16."""
    return cast(x, dtypes.bfloat16, name)


def to_int32(x: Any, name: str = "ToInt32") -> Any:
    """Casts to int32."""
    return cast(x, dtypes.int32, name)


def to_int64(x: Any, name: str = "ToInt64") -> Any:
    """Casts to int64."""
    return cast(x, dtypes.int64, name)
