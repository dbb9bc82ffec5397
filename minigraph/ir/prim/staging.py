"""Turning values into the sizes, axes and flags that shape a program."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from minigraph.ir import primitives as p
from minigraph.ir.builder import current
from minigraph.ir.contents import is_concrete
from minigraph.ir.core import Value
from minigraph.ir.prim import views
from minigraph.ir.prim.checks import fail, require_nonnegative
from minigraph.ir.prim.elementwise import apply
from minigraph.ir.prim.sources import as_value, convert
from minigraph.ir.scalars import Array
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Size

_MOST_CALLS = 2


class NotStaticError(Exception):
    """Lowering needs the elements of `value`. The session tries again with the feeds behind it as constants."""

    def __init__(self, value: Value, what: str) -> None:
        super().__init__(what)
        self.value, self.what, self.origin = value, what, current().origin


def known(x: Value) -> Array | None:
    """The elements of a small value, if they are the same on every run."""
    entries = current().contents.of(x)
    return entries.astype(x.element.numpy) if entries is not None and is_concrete(entries) else None


def static(x: Value, what: str) -> Array:
    """The elements of a value that decides ranks or axes, such as a permutation. `what` names it in an error."""
    entries = current().contents.of(x)
    if entries is None or None in entries.flat:
        raise NotStaticError(x, what)
    settled = [settle(entry, x, what) if isinstance(entry, sizes.Polynomial) else entry for entry in entries.flat]
    return np.array(settled, x.element.numpy).reshape(entries.shape)


def settle(size: Size, source: Value, what: str) -> int:
    """This run's value of a size of `source`, which a guard then holds fixed."""
    builder = current()
    if not builder.knows(size):
        raise NotStaticError(source, what)
    value = sizes.evaluate(size, builder.hints)
    builder.decide_equal(size, value)
    return value


def static_ints(x: Value, what: str) -> list[int]:
    return [int(entry) for entry in static(x, what).flat]


def static_int(x: Value, what: str) -> int:
    if x.size != 1:
        fail("{} must be a scalar, but has shape {}", what, x.shape)
    return static_ints(x, what)[0]


def _define(x: Value, position: int, sign: int) -> Size:
    builder = current()
    key = (x, position, sign)
    if key not in builder.defined_sizes:
        name = builder.new_symbol()
        scalar = convert(views.take(views.flatten(x), 0, position), Element.I64)
        if sign < 0:
            # The least int64 is its own negative.
            scalar = apply("neg", apply("max", scalar, -sizes.LIMIT) if x.element is Element.I64 else scalar)
        builder.add(p.DefineSize(name), [scalar])
        builder.defined_sizes[key] = sizes.symbol(name)
    return builder.defined_sizes[key]


def _entries(x: Value, what: str) -> list[Size | None]:
    count = settle(x.size, x, f"the length of {what}")
    entries = current().contents.of(x)
    return [None] * count if entries is None else list(entries.flat)


def _clamped(size: Size) -> Size:
    return max(-sizes.LIMIT, min(size, sizes.LIMIT)) if isinstance(size, int) else size


def sizes_of(x: Value, what: str) -> list[Size]:
    """The elements of a short integer value, flat. Those that depend on data become symbols, and may be negative.

    A number that is farther from zero than any tensor is long becomes `sizes.LIMIT`, with its sign.
    """
    return [
        _define(x, i, 1) - _define(x, i, -1) if entry is None else _clamped(entry)
        for i, entry in enumerate(_entries(x, what))
    ]


def size_of(x: Value) -> Size:
    """An integer scalar that is known not to be negative."""
    (entry,) = _entries(x, "a size")
    return _define(x, 0, 1) if entry is None else entry


def _calls_in(size: Size) -> int:
    calls = [atom for atoms, _ in sizes.terms(size) for atom in atoms if isinstance(atom, sizes.Call)]
    return sum(1 + _calls_in(call.left) + _calls_in(call.right) for call in calls)


def abbreviated(size: Size) -> Size:
    """A symbol in place of a long formula, which must not be negative, if that depends on data.

    Formulas that are built on long ones take exponentially long to simplify.
    """
    builder, key = current(), (abbreviated, size)
    if _calls_in(size) <= _MOST_CALLS or builder.knows(size):
        return size
    if key not in builder.defined_sizes:
        name = builder.new_symbol()
        builder.add(p.DefineSize(name), [as_value(size, Element.I64)])
        builder.defined_sizes[key] = sizes.symbol(name)
    return builder.defined_sizes[key]


def counts_of(x: Value, what: str) -> list[Size]:
    """As `sizes_of`, but a negative element is an error."""
    counts: list[Size] = []
    for position, (entry, size) in enumerate(zip(_entries(x, what), sizes_of(x, what))):
        require_nonnegative(size, "Dimension {} of {} must be >= 0, but is {}", position, what, size)
        counts.append(_define(x, position, 1) if entry is None else size)
    return counts


def shape_of(x: Value, what: str = "the shape") -> list[Size]:
    """As `counts_of`, for the shape of a tensor, which is an error too if no tensor can be so large."""
    shape = [entry if isinstance(entry, int) else size for entry, size in zip(_entries(x, what), counts_of(x, what))]
    require_countable(shape, x)
    return shape


def require_countable(shape: Sequence[Size], source: Value) -> None:
    """Ends the step if the numbers in `source` make `shape` so large that a product of its sizes might overflow."""
    if math.prod(size for size in shape if isinstance(size, int) and size) > Element.I64.limits[1]:
        fail("The shape {} would have more than 2**63 - 1 elements", shape)
    unknown = _entries(source, "the sizes").count(None)
    varying = sum(not isinstance(size, int) for size in shape)
    # One int32, or one axis that is made of them, is too small to matter.
    if not unknown or (source.element is not Element.I64 and min(unknown, varying) < 2):
        return
    count = as_value(1, Element.F64)
    for size in shape:
        count = count * apply("max", as_value(size, Element.F64), 1)
    fits = size_of(convert(count < sizes.LIMIT, Element.I64))
    require_nonnegative(fits - 1, "OOM when allocating a tensor of shape {}", shape, error="ResourceExhaustedError")
