"""Running sums and products."""

from __future__ import annotations

import math
from typing import Any

from minigraph.framework import Operation, Tensor, as_dtype
from minigraph.ir import Element, Value, prim
from minigraph.ops import arrays
from minigraph.ops.core import FLOATING, NUMERIC, index_type, op, unchanged
from minigraph.ops.core.declaration import Options
from minigraph.ops.maths.exponentials import exp, log

_SCAN: Options = {"dtypes": NUMERIC, "types": {"axis": index_type("Tidx")}, "shape": unchanged}


def _log_add_exp(x: Value, y: Value) -> Value:
    # Two equal infinities have no difference.
    gap = prim.select(prim.eq(x, y), 0, abs(x - y))
    return prim.max(x, y) + prim.log1p(prim.exp(-gap))


def _running_logsumexp(x: Value, axis: int) -> Value:
    """No one shift is safe for all prefixes. Each round doubles the stretch that an element covers."""
    rows = prim.move_axis(prim.widen(x), axis, 0)

    def step(reach: Value, totals: Value) -> tuple[Value, list[Value]]:
        earlier = prim.gather(totals, [prim.iota(rows.shape[:1]) - reach])
        totals = prim.select(prim.iota(rows.shape) >= reach, _log_add_exp(totals, earlier), totals)
        return 2 * reach < rows.shape[0], [2 * reach, totals]

    one = prim.constant(1, Element.I64)
    return prim.convert(prim.move_axis(prim.repeat(step, [one, rows], one < rows.shape[0])[1], 0, axis), x.element)


def _scan(function: str, x: Value, along: Value, exclusive: bool, reverse: bool) -> Value:
    if along.rank:
        prim.fail("ScanOp: axis must be a scalar, not {}", along.shape)
    axis = prim.static_int(along, "axis")
    if not -x.rank <= axis < x.rank:
        prim.fail("ScanOp: Expected scan axis in the range [{}, {}), but got {}", -x.rank, x.rank, axis)
    axis %= x.rank
    flipped = [axis] if reverse else []
    x = prim.reverse(x, flipped)
    if function == "logsumexp":
        identity = as_dtype(x.element.numpy).min
        result = prim.max(_running_logsumexp(x, axis), prim.constant(identity, x.element))
    else:
        result, identity = prim.scan(function, x, axis), x.element.identity(function)
    if exclusive:
        nothing = (0,) * x.rank
        start = prim.constant(identity, x.element)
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


@op("CumulativeLogsumexp", dtypes=FLOATING, types=_SCAN["types"], shape=unchanged)
def _cumulative_logsumexp(x: Value, axis: Value, *, exclusive: bool = False, reverse: bool = False) -> Value:
    return _scan("logsumexp", x, axis, exclusive, reverse)


@_cumulative_logsumexp.gradient
def _cumulative_logsumexp_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None]:
    x, axis = op.inputs

    def share(part: Tensor) -> Tensor:
        """The sum is taken among logarithms, so each sign of the gradient needs its own."""
        is_used = part > 0
        terms = arrays.where_v2(is_used, log(arrays.where_v2(is_used, part, 1)) - op.outputs[0], -math.inf)
        return exp(x + _cumulative_logsumexp(terms, axis, op.attrs["exclusive"], not op.attrs["reverse"]))

    return share(grad) - share(-grad), None


def cumsum(x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """The running sum along `axis`. With `exclusive`, each element is left out of its own sum."""
    return _cumsum(x, axis, exclusive, reverse, name)


def cumprod(x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None) -> Tensor:
    """The running product along `axis`. Its gradient is NaN at a zero."""
    return _cumprod(x, axis, exclusive, reverse, name)


def cumulative_logsumexp(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """Computes `log(cumsum(exp(x)))` without overflow. A sum of zero gives the lowest finite number."""
    return _cumulative_logsumexp(x, axis, exclusive, reverse, name)
