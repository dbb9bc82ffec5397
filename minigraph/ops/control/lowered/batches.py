"""Reading and writing many items of an array of tensors at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops.control.lowered import items, sums
from minigraph.ops.control.lowered.forms import Array, Column, Rules, TensorForm
from minigraph.ops.core import Lowered, read


def item_form(array: Array) -> TensorForm:
    assert isinstance(array.item, TensorForm)
    return array.item


def selected(array: Array, indices: Value) -> Array:
    return items.map_rows(array, indices.shape[0], lambda rows: prim.gather(rows, [indices]))


def item_sizes(array: Array, axis: int) -> Value:
    """The size of each item along one axis."""
    dims = item_form(array).dims
    if (size := dims[axis]) is not None:
        return prim.full([array.length], size, Element.I64)
    return prim.take(array.columns[0].rows, 1, 1 + dims[:axis].count(None))


def shared_shape(array: Array, first_axis: int = 0) -> list[Size]:
    """The sizes from `first_axis` on, which are required to be the same in every item."""
    shape = []
    for axis, size in list(enumerate(item_form(array).dims))[first_axis:]:
        if size is None:
            each = item_sizes(array, axis)
            size = prim.size_of(prim.reduce("max", each, [0]))
            message = "TensorArray has inconsistent shapes: along axis {}, not every element has size {}"
            prim.check(prim.eq(each, size), message, axis, size)
        shape.append(size)
    return shape


def stacked(array: Array, shape: Sequence[Size]) -> Value:
    """The items as the rows of one value. Each has this shape, or is blank and becomes zeros."""
    if array.dense:
        return items.resized(array.dense, [array.length, *shape])
    table, flat = array.columns[0].rows, array.columns[0].flat
    assert flat is not None
    is_present = prim.reduce("min", prim.slice_axis(table, 1, 1, table.shape[1] - 1), [1], keepdims=True) > 0
    places = prim.slice_axis(table, 1, 0, 1) + prim.iota([array.length, sizes.product(shape)], 1)
    end = flat.shape[0]
    rows = prim.gather(items.resized(flat, [end + 1]), [prim.select(is_present, places, end)])
    return prim.reshape(rows, [array.length, *shape])


def concatenated(array: Array) -> tuple[Value, Value]:
    """The items joined along their first axis, and the length of each."""
    form = item_form(array)
    if not form.dims:
        prim.fail("Concat saw a scalar shape at index 0 but requires at least vectors. Did you mean to call stack?")
    tail, lengths = shared_shape(array, 1), item_sizes(array, 0)
    if (length := form.dims[0]) is not None:
        return prim.reshape(stacked(array, [length, *tail]), [array.length * length, *tail]), lengths
    return join_each(array.length, form.element, tail, lambda index: read(items.get(array, index))), lengths


def join_each(count: Size, element: Element, tail: Sequence[Size], piece: Callable[[Size], Value]) -> Value:
    """Joins `piece(index)` for each index below `count`. Each has the shape `tail` past its first axis."""

    def step(done: Lowered, index: Size) -> Value:
        new = piece(index)
        return prim.concat([read(done), prim.slice(new, [0] * new.rank, [new.shape[0], *tail])], 0)

    return read(items.fold(count, prim.zeros([0, *tail], element), TensorForm(element, (None, *tail)), step))


def from_pieces(rules: Rules, value: Value, lengths: Value) -> Array:
    """An array without marks whose items are consecutive parts of `value`, which `lengths` are known to add up to."""
    count, tail = lengths.shape[0], value.shape[1:]
    known = prim.known(lengths)
    if known is not None and len(set(known)) == 1:
        return sums.from_rows(rules, prim.reshape(value, [count, int(known[0]), *tail]))
    offsets = (prim.scan("add", lengths, 0) - lengths) * sizes.product(tail)
    column = Column(prim.stack([offsets, lengths], 1), prim.flatten(value))
    return Array(rules, count, TensorForm(value.element, (None, *tail)), (column,))


def scattered(array: Array, indices: Value | None, rows: Value) -> Array:
    """With `rows` in place of the items at `indices`, or without those, of the first items."""
    array = items.with_room_for(array, TensorForm(rows.element, rows.shape[1:]))
    if array.dense:
        old = array.dense
        new = items.set_rows(old, 0, rows) if indices is None else prim.scatter("replace", old, [indices], rows)
        return array.replace(columns=(Column(new),))

    def step(done: Array, position: Size) -> Array:
        index = position if indices is None else prim.size_of(prim.take(indices, 0, position))
        return items.put(done, index, prim.take(rows, 0, position))

    return items.update_each(array, rows.shape[0], step)


def extent(indices: Value) -> Size:
    """The length of the shortest array that has all these indices."""
    return prim.size_of(prim.max(prim.reduce("max", indices, [0]), -1) + 1)


def summed_rows(rules: Rules, indices: Value | None, rows: Value) -> Array:
    """The gradient that has the sum of the rows that share an index."""
    if indices is not None:
        rows = prim.scatter("add", prim.zeros([extent(indices), *rows.shape[1:]], rows.element), [indices], rows)
    return sums.from_rows(rules, rows)
