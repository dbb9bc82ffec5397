"""Reading and writing at computed positions."""

from __future__ import annotations

from collections.abc import Sequence

from minigraph.ir import primitives as p
from minigraph.ir.builder import emit
from minigraph.ir.core import Value
from minigraph.ir.prim import elementwise, views
from minigraph.ir.prim.checks import check, escape, require_nonnegative
from minigraph.ir.prim.reductions import reduce, scan
from minigraph.ir.prim.sources import convert, iota, zeros
from minigraph.ir.prim.staging import size_of
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Size


def check_indices(
    indices: Value, bound: Size, name: str = "indices", problem: str = "is not in", allows_negative: bool = False
) -> None:
    """Ends the step, naming the first culprit, unless every index is in `[0, bound)`, or negative if that may be."""
    if indices.size == 0:
        return
    flat = convert(views.flatten(indices), Element.I64)
    is_valid = flat < bound if allows_negative else (flat >= 0) & (flat < bound)
    first = reduce("min", elementwise.select(is_valid, Element.I64.identity("min"), iota(flat.shape)), [0])
    position = [elementwise.rem(first / stride, size) for size, stride in zip(indices.shape, _strides(indices))]
    culprit = reduce("add", elementwise.select(elementwise.eq(iota(flat.shape), first), flat, 0), [0])
    message = escape(name) + "{} = {} " + escape(problem) + " [0, {})"
    check(is_valid, message, position or "", culprit, bound)


def _strides(x: Value) -> Sequence[Size]:
    return sizes.row_major_strides(x.shape)


def _prepare(x: Value, indices: Sequence[Value]) -> list[Value]:
    prepared = views.broadcast(*(convert(index, Element.I64) for index in indices))
    rows = sizes.product(x.shape[: len(indices)])
    # Clamping has nowhere to go on an empty axis.
    require_nonnegative(rows - sizes.minimum(prepared[0].size, 1), "Cannot index into the empty shape {}", x.shape)
    return prepared


def gather(x: Value, indices: Sequence[Value]) -> Value:
    """`x[indices[0], indices[1], ...]`. The indices broadcast, and are clamped: call `check_indices` first."""
    return emit(p.Gather(), x, *_prepare(x, indices))


def scatter(function: str, x: Value, indices: Sequence[Value], updates: Value) -> Value:
    """`function` is `replace` or a combiner. The updates broadcast, and the indices are treated as by `gather`."""
    prepared = _prepare(x, indices)
    return emit(
        p.Scatter(function), x, views.broadcast_to(updates, prepared[0].shape + x.shape[len(indices) :]), *prepared
    )


def nonzero(mask: Value) -> Value:
    """The int64 positions, in row-major order, of the true elements. Their number is a new symbol."""
    flat = views.flatten(mask)
    ones = convert(flat, Element.I64)
    count = size_of(reduce("add", ones, [0]))
    # A false element lands where the next true one will overwrite it, or in one spare slot at the end.
    slots = scan("add", ones, 0) - ones
    return views.slice_axis(scatter("replace", zeros([count + 1], Element.I64), [slots], iota(flat.shape)), 0, 0, count)
