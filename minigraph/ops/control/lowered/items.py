"""Reading and writing one item of an array. The caller has required that an index is in bounds."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from minigraph.ir import Element, Size, Type, Value, prim, sizes
from minigraph.ops.control.lowered.forms import (
    Array,
    ArrayForm,
    Column,
    Form,
    Repeated,
    RepeatedForm,
    TensorForm,
    assemble,
    blank_array,
    blank_leaves,
    form_of,
    join,
    leaf_forms,
)
from minigraph.ops.core import Lowered


def leaves_of(thing: Lowered, form: Form | None) -> list[Value]:
    """Spells `thing` in a form that holds it."""
    match thing, form:
        case Value(), TensorForm():
            return [thing]
        case Repeated(item), RepeatedForm(item_form):
            return leaves_of(item, item_form)
        case Array(), ArrayForm():
            array = with_item_form(thing, form.item)
            marks = [array.marks or prim.zeros([array.length], Element.BOOL)] if form.has_marks else []
            return marks + [part for column in array.columns for part in (column.rows, column.flat) if part]
    return blank_leaves(form)


def fold(count: Size, initial: Lowered, form: Form, step: Callable[[Lowered, Size], Lowered]) -> Lowered:
    """Emits a loop that calls `step(state, index)` for each index below `count`. The state always fits `form`."""
    builder = prim.current()
    symbols: list[str] = []

    def settled(size: Size | None) -> Size:
        if size is not None:
            return size
        symbols.append(builder.new_symbol())
        return sizes.symbol(symbols[-1])

    types = (Type(Element.I64), *(Type(leaf.element, tuple(map(settled, leaf.dims))) for leaf in leaf_forms(form)))

    def iteration(index: Value, *carried: Value) -> tuple[Value, list[Value]]:
        leaves = leaves_of(step(assemble(form, iter(carried)), prim.size_of(index)), form)
        following = index + 1
        return following < count, [following, *leaves]

    zero = prim.zeros((), Element.I64)
    return assemble(
        form, iter(prim.repeat(iteration, [zero, *leaves_of(initial, form)], zero < count, types, symbols)[1:])
    )


def update_each(array: Array, count: Size, step: Callable[[Array, Size], Array]) -> Array:
    """A `fold` whose steps change neither the array's length nor the form of its items."""
    result = fold(count, array, ArrayForm(array.rules, array.length, array.item), step)  # type: ignore[arg-type]
    assert isinstance(result, Array)
    return result


def with_item_form(array: Array, item: Form | None) -> Array:
    """The same items, stored in a wider form."""
    if item == array.item:
        return array
    widened = blank_array(array.rules, array.length, item)
    if array.item is not None:
        widened = update_each(widened, array.length, lambda done, index: put(done, index, get(array, index)))
    return widened.replace(marks=array.marks, strays=array.strays)


def with_room_for(array: Array, item: Form | None) -> Array:
    return with_item_form(array, join(array.item, item))


def get(array: Array, index: Size) -> Lowered:
    leaves = []
    for leaf, column in zip(leaf_forms(array.item), array.columns):
        row = prim.take(column.rows, 0, index)
        if column.flat is not None:
            offset, *varying = [prim.size_of(prim.take(row, 0, i)) for i in range(1 + leaf.dims.count(None))]
            shape = [varying.pop(0) if size is None else size for size in leaf.dims]
            row = prim.reshape(prim.slice_axis(column.flat, 0, offset, sizes.product(shape)), shape)
        leaves.append(row)
    return assemble(array.item, iter(leaves))


def _stored(array: Array, item: Lowered, place: Callable[[Value, Value], Value]) -> tuple[Column, ...]:
    columns = []
    for leaf, column, value in zip(leaf_forms(array.item), array.columns, leaves_of(item, array.item)):
        flat = column.flat
        if flat is not None:
            varying = [size for size, declared in zip(value.shape, leaf.dims) if declared is None]
            flat, value = prim.concat([flat, prim.flatten(value)], 0), prim.from_sizes([flat.shape[0], *varying])
        columns.append(Column(place(column.rows, prim.expand_dims(value, 0)), flat))
    return tuple(columns)


def put(array: Array, index: Size, item: Lowered) -> Array:
    array = with_room_for(array, form_of(item))
    return array.replace(columns=_stored(array, item, lambda rows, row: set_rows(rows, index, row)))


def append(array: Array, item: Lowered) -> Array:
    """For an array without marks whose form holds `item`."""
    columns = _stored(array, item, lambda rows, row: prim.concat([rows, row], 0))
    return array.replace(length=array.length + 1, columns=columns)


def set_rows(rows: Value, start: Size, update: Value) -> Value:
    return update if update.type == rows.type else prim.update_slice(rows, update, [start] + [0] * (rows.rank - 1))


def map_rows(array: Array, length: Size, function: Callable[[Value], Value]) -> Array:
    """Applies `function` to each of the array's values that has a row for every item."""
    columns = tuple(Column(function(column.rows), column.flat) for column in array.columns)
    return array.replace(length=length, columns=columns, marks=array.marks and function(array.marks))


def extended(array: Array, length: Size) -> Array:
    """With blank items added, if it is shorter than `length`."""
    total = sizes.maximum(array.length, length)
    if total == array.length:
        return array

    def grown(rows: Value) -> Value:
        blanks = prim.zeros([total - array.length, *rows.shape[1:]], rows.element)
        return blanks if array.length == 0 else prim.concat([rows, blanks], 0)

    return map_rows(array, total, grown)


def resized(x: Value, shape: Sequence[Size]) -> Value:
    """Cut, or filled with zeros, at the end of each axis."""
    missing = [sizes.maximum(want - have, 0) for have, want in zip(x.shape, shape)]
    return prim.slice(prim.pad(x, [0] * x.rank, missing, prim.zeros((), x.element)), [0] * x.rank, shape)


def window(array: Array, start: Size, count: Size) -> Array:
    """Some consecutive items, with blank ones for those past the end."""
    if array.rules.is_complete or sizes.is_nonnegative(array.length - start - count):
        return map_rows(array, count, lambda rows: prim.slice_axis(rows, 0, start, count))
    first = sizes.minimum(start, array.length)
    present = sizes.minimum(count, array.length - first)
    return map_rows(
        array, count, lambda rows: resized(prim.slice_axis(rows, 0, first, present), [count, *rows.shape[1:]])
    )
