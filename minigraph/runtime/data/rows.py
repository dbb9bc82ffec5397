"""Datasets that only pick rows of arrays, and so cost no Python for each element until something looks at one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from minigraph.ir.scalars import Array
from minigraph.runtime.data.sources import Context, Cursor, Element, Rows, Source

ROWS_AT_ONCE = 1 << 16
_BYTES_AT_ONCE = 1 << 18


def each_row(columns: Element) -> Iterator[Element]:
    return zip(*[[column[i, ...] for i in range(len(column))] for column in columns])


def from_rows(rows: Rows, cardinality: int) -> Source:
    block = min(max(_BYTES_AT_ONCE // max(rows.row_bytes, 1), 1), 256)

    def elements(context: Context) -> Cursor:
        for numbers in rows.order(context):
            for start in range(0, len(numbers), block):
                yield from each_row(rows.gather(numbers[start : start + block]))

    return Source(elements, cardinality, rows)


def in_order(gather: Callable[[Array], Element], count: int, row_bytes: int = 8) -> Source:
    def order(context: Context) -> Iterator[Array]:
        return (np.arange(start, min(start + ROWS_AT_ONCE, count)) for start in range(0, count, ROWS_AT_ONCE))

    return from_rows(Rows(gather, order, True, row_bytes), count)


def of_arrays(arrays: Sequence[Array]) -> Source:
    row_bytes = sum(array[:1].nbytes for array in arrays)
    return in_order(lambda numbers: [array.take(numbers, 0) for array in arrays], len(arrays[0]), row_bytes)


def reordered(rows: Rows, order: Callable[[Context], Iterator[Array]], cardinality: int) -> Source:
    return from_rows(rows._replace(order=order, is_plain=False), cardinality)


def sliced(vectors: Iterator[Array], start: int, stop: int | None, step: int) -> Iterator[Array]:
    """What `itertools.islice` would leave of the vectors' entries."""
    while (stop is None or stop > 0) and (vector := next(vectors, None)) is not None:
        if len(kept := vector[start:stop:step]):
            yield kept
        start += len(kept) * step - len(vector)
        stop = None if stop is None else stop - len(vector)


def regrouped(vectors: Iterator[Array], size: int, drop_remainder: bool) -> Iterator[Array]:
    """The same entries in vectors of one size."""
    held: list[Array] = []
    count = 0
    for vector in vectors:
        held.append(vector)
        count += len(vector)
        if count >= size:
            joined, whole = np.concatenate(held), count - count % size
            yield from joined[:whole].reshape(-1, size)
            held, count = [joined[whole:]], count - whole
    if count and not drop_remainder:
        yield np.concatenate(held)
