"""Making values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.ir import primitives as p
from minigraph.ir import scalars
from minigraph.ir.builder import emit
from minigraph.ir.core import Operand, Value
from minigraph.ir.prim.views import broadcast_to, stack
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Polynomial, Size


def constant(data: Any, element: Element | None = None) -> Value:
    """An array, or anything that NumPy makes one of. An array that NumPy holds broadcast stays a broadcast."""
    array = np.asarray(data, object if element is Element.OBJECT else None)
    if element is not None and array.dtype != element.numpy:
        with np.errstate(all="ignore"):
            array = array.astype(element.numpy)
    distinct = array[(*(slice(None, 1 if stride == 0 else None) for stride in array.strides), ...)]
    return broadcast_to(emit(p.Constant(distinct)), array.shape)


def convert(x: Value, element: Element) -> Value:
    return x if x.element is element else emit(p.Convert(element), x)


def bitcast(x: Value, element: Element) -> Value:
    return x if x.element is element else emit(p.Bitcast(element), x)


def as_value(x: Operand, element: Element) -> Value:
    """A number or a size as a scalar. A value stays as it is."""
    if isinstance(x, Value):
        return x
    return convert(emit(p.Dim(x)), element) if isinstance(x, Polynomial) else constant(x, element)


def from_sizes(sizes: Sequence[Size], element: Element = Element.I64) -> Value:
    """A vector that holds these sizes."""
    if all(isinstance(size, int) for size in sizes):
        return constant(scalars.convert(np.array(sizes, np.int64), element))
    return stack([as_value(size, element) for size in sizes], 0)


def full(shape: Sequence[Size], fill: Operand, element: Element) -> Value:
    return broadcast_to(as_value(fill, element), shape)


def zeros(shape: Sequence[Size], element: Element) -> Value:
    """Empty strings, for objects."""
    return broadcast_to(constant(b"" if element is Element.OBJECT else 0, element), shape)


def iota(shape: Sequence[Size], axis: int = 0, element: Element = Element.I64) -> Value:
    """Each element is its own position along `axis`."""
    line = emit(p.Reshape(tuple(size if i == axis else 1 for i, size in enumerate(shape))), emit(p.Iota(shape[axis])))
    return convert(broadcast_to(line, shape), element)


def random_bits(state: Value, blocks: Size, stride: int = 1) -> Value:
    return emit(p.RandomBits(blocks, stride), state)
