"""Evenly spaced numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, TensorShape, convert_to_tensor, is_tensor, name_scope
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops.core import FLOATING, INDEX, TypeAttr, constant_value, derived_shapes, index_type, op
from minigraph.ops.maths.casting import cast

_RANGE_TYPES = (*INDEX, *FLOATING)
"""Mixed arguments take the latest of their types in this order."""
_ZERO_STEP = "Requires delta != 0"
_RISING = "Requires start <= limit when delta > 0"
_FALLING = "Requires start >= limit when delta < 0"
_TOO_LONG = "Requires a finite number of elements that an int64 can count"
_MOST = 2.0**62


def _range_shape(op: Operation) -> TensorShape:
    if op.outputs[0].dtype.is_integer:
        return derived_shapes(op)[0].with_rank(1)
    values = [value for value in map(constant_value, op.inputs) if value is not None]
    if len(values) < len(op.inputs):
        return TensorShape([None])
    start, limit, delta = (value.astype(np.float32) if value.itemsize < 4 else value for value in values)
    if delta == 0:
        raise ValueError(_ZERO_STEP)
    if start > limit if delta > 0 else start < limit:
        raise ValueError(f"{_RISING if delta > 0 else _FALLING}: {start}/{limit}")
    with np.errstate(all="ignore"):
        count = np.ceil((limit - start) / delta)
    if not count < _MOST:
        raise ValueError(_TOO_LONG)
    return TensorShape([int(count)])


def _fit_sizes(start: Value, limit: Value, step: int) -> bool:
    """Whether sizes, which stop at `sizes.LIMIT`, count this range rightly."""
    if start.element is not Element.I64:
        return True
    first, last = (entries.item() for x in (start, limit) if (entries := prim.current().contents.of(x)) is not None)

    def is_near(bound: Size | None) -> bool:
        return bound is not None and abs(sizes.estimate(bound)) < sizes.LIMIT // 2

    # In single steps, a limit that is far from the start is too far for any tensor either way.
    return is_near(first) and is_near(step) and (abs(step) == 1 if last is None else is_near(last))


def _count_by_sizes(start: Value, limit: Value, step: int) -> Size:
    """Stays a formula of symbolic sizes, so that `range(n)` is known to be as long as `n`."""
    if step == 0:
        prim.fail(_ZERO_STEP)
    (first,), (last,) = prim.sizes_of(start, "start"), prim.sizes_of(limit, "limit")
    span = last - first if step > 0 else first - last
    prim.require_nonnegative(span, (_RISING if step > 0 else _FALLING) + ": {}/{}", first, last)
    return sizes.ceildiv(sizes.maximum(span, 0), abs(step))


def _count_by_values(start: Value, limit: Value, delta: Value) -> Size:
    prim.check(prim.ne(delta, 0), _ZERO_STEP)
    prim.check(~((delta > 0) & (start > limit)), _RISING)
    prim.check(~((delta < 0) & (start < limit)), _FALLING)
    if delta.element.is_float:
        count = prim.ceil((limit - start) / delta)
    else:
        start, limit, delta = (prim.convert(x, Element.I64) for x in (start, limit, delta))
        # The distance between two int64 may fit only the unsigned type.
        span = prim.bitcast(prim.select(delta > 0, limit - start, start - limit), Element.U64)
        count = prim.select(span > 0, (span - 1) / prim.bitcast(abs(delta), Element.U64) + 1, 0)
    prim.check(count < _MOST, _TOO_LONG)
    return prim.size_of(prim.max(prim.convert(count, Element.I64), 0))


@op(
    "Range",
    types=dict.fromkeys(("start", "limit", "delta"), TypeAttr("Tidx", _RANGE_TYPES)),
    out="Tidx",
    ranks={"start": 0, "limit": 0, "delta": 0},
    shape=_range_shape,
    differentiable=False,
)
def _range(start: Value, limit: Value, delta: Value) -> Value:
    element = start.element
    start, limit, delta = map(prim.widen, (start, limit, delta))
    step = prim.known(delta) if element.is_integer else None
    if step is not None and _fit_sizes(start, limit, int(step)):
        count = _count_by_sizes(start, limit, int(step))
    else:
        count = _count_by_values(start, limit, delta)
    return prim.convert(start + prim.iota([count], 0, start.element) * delta, element)


def range(start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range") -> Tensor:
    """The numbers from `start` up to, but without, `limit`, in steps of `delta`. `range(n)` starts at 0."""
    if limit is None:
        start, limit = 0, start
    with name_scope(name, "Range", [start, limit, delta]) as scope:
        named = {"start": start, "limit": limit, "delta": delta}
        bounds = [convert_to_tensor(x, None if is_tensor(x) else dtype, label) for label, x in named.items()]
        if dtype is None:
            types = [bound.dtype.base_dtype for bound in bounds]
            # A type that Range lacks comes last, for the op to reject.
            dtype = max(types, key=lambda each: (*_RANGE_TYPES, each).index(each))
        return _range(*(cast(bound, dtype) for bound in bounds), scope)


@op(
    "LinSpace",
    dtypes=FLOATING,
    types={"num": index_type("Tidx")},
    ranks={"start": 0, "stop": 0, "num": 0},
    differentiable=False,
)
def linspace(start: Value, stop: Value, num: Value) -> Value:
    """`num` evenly spaced numbers, of which the first is `start` and the last `stop`."""
    (count,) = prim.sizes_of(num, "num")
    prim.require_nonnegative(count - 1, "Requires num > 0: {}", count)
    first, last = prim.widen(start), prim.widen(stop)
    positions, steps = prim.iota([sizes.maximum(count, 0)]), sizes.maximum(count - 1, 1)
    inner = first + prim.convert(positions, first.element) * ((last - first) / steps)
    ends = prim.select(prim.eq(positions, 0), first, prim.select(prim.eq(positions, steps), last, inner))
    return prim.convert(ends, start.element)
