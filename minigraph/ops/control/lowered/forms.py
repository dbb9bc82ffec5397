"""What passes out of a branch or round a loop, and the forms that spell each such thing as plain values.

The IR has no lists. An array is held as columns: one for each value, or leaf, of its items. A leaf that has one shape
in every item is a buffer with a row for each. Any other is ragged: a flat buffer, and a table whose rows hold an
offset and the sizes that vary. An item can be an array itself, as the residuals of a nested loop are.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops.core import Deferred, Lowered


class Flow(Deferred):
    """The contents of an array, which travel along its `flow` tensor. As a number, a flow is zero."""

    def read(self) -> Value:
        return prim.zeros((), Element.F32)


class AbsentError(prim.StepFailure):
    """An op read something absent."""


class Absent(Deferred):
    """What a region that did not run, or failed, has in place of a result. What is computed from it is absent too."""

    def read(self) -> Value:
        message = "This needs a value from a branch or loop that did not compute it."
        raise AbsentError("InvalidArgumentError", message, prim.current().origin)


class Handle(Deferred):
    """The handle of an array. It says nothing, since the flow says everything."""

    def read(self) -> Value:
        prim.fail("The handle of a TensorArray has no value.")


ABSENT, HANDLE = Absent(), Handle()


@dataclass(frozen=True)
class Rules:
    """How an array behaves. The defaults are those of a gradient, which is zero wherever it has no item."""

    element: Element | None = None
    """The type of the items of a user's array."""
    is_write_once: bool = False
    can_grow: bool = True
    has_one_shape: bool = False
    is_complete: bool = False
    """Whether it has an item at every index that will be read."""


@dataclass(frozen=True)
class TensorForm:
    element: Element
    dims: tuple[Size | None, ...]
    """None for a size that varies."""


@dataclass(frozen=True, eq=False)
class SameForm:
    """Always this very thing, so it needs no values."""

    thing: Lowered

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SameForm) and other.thing is self.thing

    def __hash__(self) -> int:
        return id(self.thing)


@dataclass(frozen=True)
class ArrayForm:
    rules: Rules
    length: Size | None
    item: Form | None
    """None until something is written."""

    @property
    def has_marks(self) -> bool:
        """Marks say which items are written. They also hold the length of an array that has no column."""
        return self.rules.is_write_once or not leaf_forms(self.item)


@dataclass(frozen=True)
class RepeatedForm:
    item: Form | None


Form: TypeAlias = TensorForm | SameForm | ArrayForm | RepeatedForm


@dataclass(frozen=True, eq=False)
class Column:
    rows: Value
    flat: Value | None = None


@dataclass(frozen=True, eq=False)
class Array(Flow):
    rules: Rules
    length: Size
    item: Form | None = None
    columns: tuple[Column, ...] = ()
    marks: Value | None = None
    strays: tuple[tuple[int, Value], ...] = ()
    """Items of another rank than the first one's, with their indices. No column can hold them."""

    def replace(self, **changes: object) -> Array:
        return dataclasses.replace(self, **changes)  # type: ignore[arg-type]

    @property
    def dense(self) -> Value | None:
        """All the items as one value, if they are tensors of one shape."""
        is_dense = isinstance(self.item, TensorForm) and None not in self.item.dims
        return self.columns[0].rows if is_dense else None


@dataclass(frozen=True, eq=False)
class Repeated(Flow):
    """The residuals of something that was the same in every iteration."""

    item: Lowered


class RankMismatchError(Exception):
    """Two things that must share a form cannot."""


def form_of(thing: Lowered, hidden: Collection[str] = ()) -> Form | None:
    """The narrowest form that mentions no `hidden` symbol. None for what is absent."""
    match thing:
        case Value():
            return _hide(TensorForm(thing.element, thing.shape), hidden)
        case Array():
            if thing.strays:
                message = "A TensorArray that a branch gives or a loop writes must have elements of one rank."
                prim.fail(message, error="UnimplementedError")
            return _hide(ArrayForm(thing.rules, thing.length, thing.item), hidden)
        case Repeated():
            return RepeatedForm(form_of(thing.item, hidden))
    return None if thing is ABSENT else SameForm(thing)


def mentions(size: Size | None, symbols: Collection[str]) -> bool:
    return size is not None and any(name in symbols for name in sizes.symbols_in([size]))


def _hide(form: Form | None, hidden: Collection[str]) -> Form | None:
    match form:
        case TensorForm(element, dims):
            return TensorForm(element, tuple(None if mentions(size, hidden) else size for size in dims))
        case ArrayForm(rules, length, item):
            return ArrayForm(rules, None if mentions(length, hidden) else length, _hide(item, hidden))
        case RepeatedForm(item):
            return RepeatedForm(_hide(item, hidden))
    return form


def join(first: Form | None, second: Form | None) -> Form | None:
    """The narrowest form that holds both."""
    if first is None or second is None or first == second:
        return second if first is None else first
    match first, second:
        case TensorForm(element, ours), TensorForm(_, theirs) if len(ours) == len(theirs):
            return TensorForm(element, tuple(a if a == b else None for a, b in zip(ours, theirs)))
        case ArrayForm(a, length, item), ArrayForm(b, other_length, other_item):
            rules = Rules(
                a.element or b.element,
                a.is_write_once and b.is_write_once,
                a.can_grow or b.can_grow,
                a.has_one_shape and b.has_one_shape,
                a.is_complete and b.is_complete,
            )
            return ArrayForm(rules, length if length == other_length else None, join(item, other_item))
        case RepeatedForm(item), RepeatedForm(other_item):
            return RepeatedForm(join(item, other_item))
        case (ArrayForm() as array, TensorForm(_, ())) | (TensorForm(_, ()), ArrayForm() as array):
            # A plain zero in place of a flow is a gradient without items.
            return dataclasses.replace(array, rules=dataclasses.replace(array.rules, is_complete=False))
    raise RankMismatchError


def leaf_forms(form: Form | None) -> list[TensorForm]:
    """The values that spell a thing of this form."""
    match form:
        case TensorForm():
            return [form]
        case RepeatedForm(item):
            return leaf_forms(item)
        case ArrayForm(_, length, item):
            found = [TensorForm(Element.BOOL, (length,))] if form.has_marks else []
            for leaf in leaf_forms(item):
                if None in leaf.dims:
                    found += [TensorForm(Element.I64, (length, 1 + leaf.dims.count(None)))]
                    found += [TensorForm(leaf.element, (None,))]
                else:
                    found += [TensorForm(leaf.element, (length, *leaf.dims))]
            return found
    return []


def assemble(form: Form | None, leaves: Iterator[Value]) -> Lowered:
    """Takes as many leaves as the form has."""
    match form:
        case TensorForm():
            return next(leaves)
        case SameForm(thing):
            return thing
        case RepeatedForm(item):
            return Repeated(assemble(item, leaves))
        case ArrayForm(rules, _, item):
            marks = next(leaves) if form.has_marks else None
            parts = [(next(leaves), next(leaves) if None in leaf.dims else None) for leaf in leaf_forms(item)]
            length = (marks or parts[0][0]).shape[0]
            # The columns are equally long, but each may have come with its own symbol for that.
            columns = tuple(Column(prim.slice_axis(rows, 0, 0, length), flat) for rows, flat in parts)
            return Array(rules, length, item, columns, marks if rules.is_write_once else None)
    return ABSENT


def blank_leaves(form: Form | None) -> list[Value]:
    """Zeros, with nothing along the axes that vary."""
    return [prim.zeros([0 if size is None else size for size in leaf.dims], leaf.element) for leaf in leaf_forms(form)]


def blank_array(rules: Rules, length: Size, item: Form | None = None) -> Array:
    form = ArrayForm(rules, length, item)
    array = assemble(form, iter(blank_leaves(form)))
    assert isinstance(array, Array)
    return array
