"""Gradients of arrays. They are arrays too, and count as zero beyond their last item and beyond each item's edges."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from minigraph.ir import Size, Value, prim, sizes
from minigraph.ops.control.lowered import items
from minigraph.ops.control.lowered.forms import Absent, Array, Column, Flow, Rules, blank_array, form_of
from minigraph.ops.core import Lowered, read


@dataclass(frozen=True, eq=False)
class Entries(Flow):
    """A few items and their indices. A loop adds them to its running total in place, whatever that total's length."""

    entries: tuple[tuple[Size, Lowered], ...]
    length: Size
    """Above every index. If that is the length of the array that was read, a loop's total never has to grow."""


def as_gradient(flow: Lowered) -> Array:
    if isinstance(flow, Array):
        return flow
    empty = blank_array(Rules(), 0)
    return _add_entries(empty, flow) if isinstance(flow, Entries) else empty


def stored(thing: Lowered) -> Lowered:
    """`thing`, as something that has a form."""
    return as_gradient(thing) if isinstance(thing, Entries) else thing


def _add_at(array: Array, index: Size, item: Lowered) -> Array:
    return items.put(array, index, stored(item if array.item is None else add(items.get(array, index), item)))


def _add_entries(array: Array, more: Entries) -> Array:
    array = items.extended(array, more.length)
    for index, item in more.entries:
        array = _add_at(array, index, item)
    return array


def add(first: Lowered, second: Lowered) -> Lowered:
    match first, second:
        case Entries(ours, length), Entries(theirs, other_length):
            return Entries(ours + theirs, sizes.maximum(length, other_length))
        case (Array() as array, Entries() as entries) | (Entries() as entries, Array() as array):
            return _add_entries(array, entries)
        case Array(), Array():
            return _add_arrays(first, second)
        case (Absent(), other) | (other, Absent()):
            return other
        case (Flow() as flow, _) | (_, Flow() as flow):
            return flow
    return _add_values(read(first), read(second))


def _add_values(first: Value, second: Value) -> Value:
    if first.element.numpy.kind == "c":
        prim.fail("A gradient cannot pass through a TensorArray of complex numbers.", error="UnimplementedError")
    shape = [*map(sizes.maximum, first.shape, second.shape)]
    return items.resized(first, shape) + items.resized(second, shape)


def _add_arrays(first: Array, second: Array) -> Array:
    if first.item is None or second.item is None:
        return second if first.item is None else first
    rules = dataclasses.replace(first.rules, is_complete=first.rules.is_complete or second.rules.is_complete)
    if first.dense and second.dense:
        return from_rows(rules, _add_values(first.dense, second.dense))
    total = items.with_room_for(items.extended(first, second.length), second.item)

    def step(array: Array, index: Size) -> Array:
        return items.put(array, index, add(items.get(array, index), items.get(second, index)))

    return items.update_each(total, second.length, step).replace(rules=rules)


def from_rows(rules: Rules, rows: Value) -> Array:
    """An array without marks whose items are the rows of a value."""
    form = form_of(Value(rows.type.with_shape(rows.shape[1:])))
    return Array(rules, rows.shape[0], form, (Column(rows),))
