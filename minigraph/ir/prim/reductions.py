"""Combining many elements. Narrow floats accumulate in float32 and round once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from minigraph.ir import primitives as p
from minigraph.ir.builder import current, emit
from minigraph.ir.core import Value
from minigraph.ir.prim import elementwise, views
from minigraph.ir.prim.sources import as_value, convert, iota, zeros
from minigraph.ir.primitives.arithmetic import CONTRACTIBLE
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Size


def widen(x: Value) -> Value:
    """float32 for a narrow float, and any other value as it is."""
    return convert(x, Element.F32) if x.element.is_narrow_float else x


def reduce(function: str, x: Value, axes: Iterable[int], keepdims: bool = False) -> Value:
    """`function` is one of add, mul, max, min, and, or."""
    ordered = tuple(sorted(set(axes)))
    if not ordered:
        return x
    result = convert(emit(p.Reduce(function, ordered), widen(x)), x.element)
    return views.expand_dims(result, *ordered) if keepdims else result


def sum_to(x: Value, shape: Sequence[Size]) -> Value:
    """Undoes a broadcast from `shape` by adding, also where only the run reveals whether an axis was broadcast."""
    x = reduce("add", x, range(x.rank - len(shape)))
    x = reduce("add", x, [axis for axis, size in enumerate(shape) if size == 1], keepdims=True)
    for axis, (have, want) in enumerate(zip(x.shape, shape)):
        if isinstance(want, int) or current().decide_equal(have, want):
            continue
        summed = views.slice_axis(reduce("add", x, [axis], keepdims=True), axis, 0, want, 0)
        if current().decide_equal(want, 1):
            x = summed
        else:
            # An empty axis has no first element to offer where the sum is the one that counts.
            missing = views.replaced((0,) * x.rank, axis, sizes.maximum(want - have, 0))
            kept = views.slice_axis(views.pad(x, (0,) * x.rank, missing, zeros((), x.element)), axis, 0, want)
            x = elementwise.select(elementwise.eq(as_value(want, Element.I64), 1), summed, kept)
    return views.conform(x, shape, "Cannot sum {} to {}", x.shape, shape)


def arg_reduce(function: str, x: Value, axis: int) -> Value:
    """The first int64 position of the `max` or `min` along `axis`. NaNs are passed over; 0 if there is nothing else."""
    x = widen(x)
    if x.element.is_float:
        x = elementwise.select(elementwise.eq(x, x), x, x.element.identity(function))
    is_best = elementwise.eq(x, reduce(function, x, [axis], keepdims=True))
    count = x.shape[axis]
    # Twice as many 32-bit positions fit in a vector.
    element = Element.I32 if isinstance(count, int) and count < 2**31 else Element.I64
    positions = elementwise.select(is_best, iota(x.shape, axis, element), element.identity("min"))
    return convert(reduce("min", positions, [axis]), Element.I64)


def scan(function: str, x: Value, axis: int) -> Value:
    return convert(emit(p.Scan(function, axis), widen(x)), x.element)


def argsort(x: Value) -> Value:
    """Stable and ascending, along the last axis."""
    return emit(p.Sort(), widen(x))


def contract(equation: str, x: Value, y: Value) -> Value:
    """See `primitives.Contract`. Sizes that share a letter are required to be equal."""
    left, right, _ = p.Contract(equation).terms
    extents = dict(zip(right, y.shape))
    for letter, size in zip(left, x.shape):
        (extents[letter],) = views.common_shape([(size,), (extents.get(letter, size),)])
    problem = ("Matrix size-incompatible: In[0]: {}, In[1]: {}", x.shape, y.shape)
    element = x.element
    if element not in CONTRACTIBLE:
        element = Element.F32 if element.is_float else Element.I64 if element is Element.U64 else Element.I32
    operands = [
        convert(views.conform(operand, [extents[letter] for letter in term], *problem), element)
        for operand, term in ((x, left), (y, right))
    ]
    return convert(emit(p.Contract(equation), *operands), x.element)
