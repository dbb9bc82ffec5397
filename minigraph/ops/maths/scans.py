"""Running sums and products."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Operation, Tensor
from minigraph.ir import Value, prim
from minigraph.ops.core import NUMERIC, index_type, op, unchanged
from minigraph.ops.core.declaration import Options

_SCAN: Options = {"dtypes": NUMERIC, "types": {"axis": index_type("Tidx")}, "shape": unchanged}


def _scan(function: str, x: Value, along: Value, exclusive: bool, reverse: bool) -> Value:
    if along.rank:
        prim.fail("ScanOp: axis must be a scalar, not {}", along.shape)
    axis = prim.static_int(along, "axis")
    if not -x.rank <= axis < x.rank:
        prim.fail("ScanOp: Expected scan axis in the range [{}, {}), but got {}", -x.rank, x.rank, axis)
    axis %= x.rank
    flipped = [axis] if reverse else []
    result = prim.scan(function, prim.reverse(x, flipped), axis)
    if exclusive:
        nothing = (0,) * x.rank
        start = prim.constant(x.element.identity(function), x.element)
        result = prim.pad(result, prim.replaced(nothing, axis, 1), nothing, start)
        result = prim.slice_axis(result, axis, 0, x.shape[axis])
    return prim.reverse(result, flipped)


@op("Cumsum", **_SCAN)
def _cumsum(x: Value, axis: Value, *, exclusive: bool = False, reverse: bool = False) -> Value:
    return _scan("add", x, axis, exclusive, reverse)


@_cumsum.gradient
def _cumsum_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return _cumsum(grad, op.inputs[1], op.attrs["exclusive"], not op.attrs["reverse"]), None


@op("Cumprod", **_SCAN)
def _cumprod(x: Value, axis: Value, *, exclusive: bool = False, reverse: bool = False) -> Value:
    return _scan("mul", x, axis, exclusive, reverse)


@_cumprod.gradient
def _cumprod_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    return _cumsum_gradient(op, grad * op.outputs[0])[0] / op.inputs[0], None


def cumsum(x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """The running sum along `axis`. With `exclusive`, each element is left out of its own sum."""
    return _cumsum(x, axis, exclusive, reverse, name)


def cumprod(x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """The running product along `axis`. Its gradient is NaN at a zero."""
    return _cumprod(x, axis, exclusive, reverse, name)
