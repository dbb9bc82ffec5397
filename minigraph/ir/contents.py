"""Works out the elements of small values while a program is being built, which is how shape arithmetic disappears."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.ir import primitives as p
from minigraph.ir import scalars
from minigraph.ir.core import Node, Value
from minigraph.ir.primitives.views import static
from minigraph.ir.scalars import Array
from minigraph_kernels import sizes
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Polynomial, Size, symbols_of

LARGEST = 1024
"""Values with more elements are left to run time."""

_MOVING = (p.View, p.Reshape, p.Concat, p.Pad, p.UpdateSlice, p.Shard)
_COMPUTING = (p.Map, p.Convert, p.Bitcast, p.Reduce, p.Scan, p.Sort, p.Gather, p.Scatter, p.Contract, p.Iota)
_SIZE_ELEMENTS = (Element.I32, Element.I64)


class Contents:
    """Each answer is an object array whose entries are numbers, symbolic sizes, or None where nothing is known."""

    def __init__(self) -> None:
        self._known: dict[Value, Array | None] = {}

    def assume(self, parameter: Value, entries: Array) -> None:
        self._known[parameter] = entries

    def of(self, value: Value) -> Array | None:
        """None if the value is large, or its shape symbolic."""
        pending = [value]
        while pending:
            top = pending[-1]
            if top in self._known:
                pending.pop()
            elif not top.type.is_static or top.size > LARGEST:  # type: ignore[operator]
                self._known[top] = None
            elif missing := [operand for operand in _needed(top.node) if operand not in self._known]:
                pending += missing
            else:
                derived = _derive(top.node, [self._known[x] for x in _needed(top.node)]) if top.node else None
                self._known[top] = np.full(static(top.shape), None, object) if derived is None else derived
        return self._known[value]


def is_concrete(entries: Array) -> bool:
    return not any(entry is None or isinstance(entry, Polynomial) for entry in entries.flat)


def _needed(node: Node | None) -> Sequence[Value]:
    return node.operands if node and isinstance(node.primitive, _MOVING + _COMPUTING) else ()


def _derive(node: Node, known: list[Array | None]) -> Array | None:
    primitive = node.primitive
    operands = [entries for entries in known if entries is not None]
    match primitive:
        case p.Constant(array):
            return array.astype(object)
        case p.Dim(size):
            return np.array(size, object)
    if len(operands) < len(node.operands) or symbols_of(primitive):
        return None
    if isinstance(primitive, _MOVING):
        return np.asarray(primitive.evaluate(*operands))
    if not isinstance(primitive, _COMPUTING):
        return None
    if all(map(is_concrete, operands)):
        arrays = [entries.astype(operand.element.numpy) for entries, operand in zip(operands, node.operands)]
        with np.errstate(all="ignore"):
            return np.asarray(primitive.evaluate(*arrays)).astype(object)
    return _derive_symbolic(node, operands)


def _derive_symbolic(node: Node, operands: list[Array]) -> Array | None:
    element = node.operands[-1].element
    match node.primitive:
        case p.Map(function):
            return _each(functools.partial(_apply, function, element), operands)
        case p.Convert(target):
            return _each(functools.partial(_convert, element, target), operands)
        case p.Reduce(function, axes):
            shape = static(node.result.shape)
            kept = [axis for axis in range(operands[0].ndim) if axis not in axes]
            rows: Any = operands[0].transpose([*axes, *kept]).reshape(-1, *shape) if operands[0].size else []
            result = np.array(np.full(shape, element.identity(function)), object)
            for row in rows:
                result = _each(functools.partial(_apply, function, element), [result, np.asarray(row, object)])
            return result
        case p.Gather() if all(map(is_concrete, operands[1:])) and operands[0].size:
            return p.Gather().evaluate(operands[0], *(index.astype(np.int64) for index in operands[1:]))
        case p.Scatter("replace") if all(map(is_concrete, operands[2:])) and operands[0].size:
            return p.Scatter("replace").evaluate(*operands[:2], *(index.astype(np.int64) for index in operands[2:]))
    return None


def _each(function: Callable[..., Any], operands: Sequence[Array]) -> Array:
    result = np.empty(operands[0].shape, object)
    for index in np.ndindex(result.shape):
        result[index] = function(*(operand[index] for operand in operands))
    return result


def _convert(source: Element, target: Element, entry: Any) -> Any:
    if entry is None or isinstance(entry, Polynomial):
        return entry if target in _SIZE_ELEMENTS else None
    return scalars.convert(np.array(entry, source.numpy), target).item()


def _apply(function: str, element: Element, *entries: Any) -> Any:
    if function == "select":
        condition, chosen, otherwise = entries
        return (chosen if chosen == otherwise else None) if condition is None else chosen if condition else otherwise
    if element is Element.BOOL and function in ("and", "or") and (function == "or") in entries:
        return function == "or"
    if None in entries:
        return None
    if not any(isinstance(entry, Polynomial) for entry in entries):
        return scalars.apply(function, *(np.array(entry, element.numpy) for entry in entries)).item()
    return _ON_SIZES[function](*entries) if function in _ON_SIZES else None


def _at_most(left: Size, right: Size) -> bool | None:
    return True if sizes.is_nonnegative(right - left) else False if sizes.is_nonnegative(left - right - 1) else None


def _equal(left: Size, right: Size) -> bool | None:
    return True if left == right else False if False in (_at_most(left, right), _at_most(right, left)) else None


def _divides_naturally(dividend: Size, divisor: Size) -> bool:
    return sizes.is_nonnegative(dividend) and sizes.is_nonnegative(divisor)


_ON_SIZES: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "abs": lambda x: sizes.maximum(x, -x),
    "max": sizes.maximum,
    "min": sizes.minimum,
    "div": lambda x, y: x // y if _divides_naturally(x, y) else None,
    "rem": lambda x, y: x % y if _divides_naturally(x, y) else None,
    "le": _at_most,
    "lt": lambda x, y: _at_most(x + 1, y),
    "eq": _equal,
    "ne": lambda x, y: None if _equal(x, y) is None else not _equal(x, y),
}
