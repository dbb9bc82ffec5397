"""The `Assert` op."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NoReturn

from minigraph.framework import Operation, dtypes, errors, name_scope
from minigraph.ir import Element, Value, prim
from minigraph.ir.scalars import Array
from minigraph.ops.core import Boxed, Lowered, TypeList, read
from minigraph.ops.core.declaration import Attrs, HostOpDef
from minigraph.ops.core.lowering import snapshot
from minigraph.ops.debugging import text
from minigraph.ops.debugging.guarded import call_host_if

_PREFIX = "assertion failed: "
_MOST_NUMBERS = 16


def _raise_failure(condition: Array, data: list[Array], *, summarize: int = 3) -> NoReturn:
    """Ends the step with an error that shows `data`, unless `condition` is true."""
    raise errors.InvalidArgumentError(None, None, _PREFIX + " ".join(text.leading(item, summarize) for item in data))


def _as_template(item: Value | Boxed, limit: int) -> tuple[str, list[Value]] | None:
    """An item's part of the message and the integers that fill it in, or None if only Python can format it."""
    if isinstance(item, Boxed):
        return None
    if (known := prim.known(item)) is not None:
        return prim.escape(text.leading(known, limit)), []
    shape = [size for size in item.shape if isinstance(size, int)]
    count = text.shown_count(math.prod(shape), limit)
    fits_int64 = item.element.numpy.kind in "biu" and item.element is not Element.U64
    if not fits_int64 or len(shape) < item.rank or count > _MOST_NUMBERS:
        return None
    return text.arrange(["{}"] * count, shape), [prim.take(prim.flatten(item), 0, i) for i in range(count)]


class _AssertOp(HostOpDef[Operation]):
    def lower(self, inputs: Sequence[Lowered], attrs: Attrs) -> Sequence[Lowered]:
        condition, data = read(inputs[0]), [snapshot(item) for item in inputs[1:]]
        if condition.rank:
            prim.fail("In[0] should be a scalar: {}", condition.shape)
        if prim.known(condition):
            return []
        parts = [part for item in data if (part := _as_template(item, attrs["summarize"]))]
        if len(parts) == len(data):
            numbers = [number for _, each in parts for number in each]
            prim.check(condition, _PREFIX + " ".join(template for template, _ in parts), *numbers)
        else:
            call_host_if(~condition, [condition, *data])
        return []


_assert = _AssertOp(
    "Assert", _raise_failure, None, {"types": {"condition": dtypes.bool, "data": TypeList("T")}}, blocks=False
)


def Assert(condition: Any, data: Sequence[Any], summarize: int | None = None, name: str | None = None) -> Operation:
    """An op that raises `InvalidArgumentError` if `condition` is false, showing `summarize` elements of each of `data`.

    It is checked only in steps that fetch it or depend on it.
    """
    if not isinstance(data, list | tuple):
        raise TypeError(f"The data of Assert must be a sequence, not {data!r}.")
    with name_scope(name, "Assert", [condition, *data]):
        return _assert(condition, data, summarize)
