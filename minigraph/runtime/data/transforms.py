"""Datasets that pick, repeat and combine the elements of others without looking at them."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from minigraph.framework import dtypes, errors
from minigraph.framework.errors import OpError
from minigraph.ir.scalars import Array
from minigraph.ops.core.hosting import boxed, invalid, require
from minigraph.runtime.data import rows
from minigraph.runtime.data.sources import (
    INFINITE,
    SHUFFLE_AND_REPEAT,
    UNKNOWN,
    Context,
    Cursor,
    Element,
    Source,
    dataset_op,
    joined,
    pull,
)

Item = TypeVar("Item")


def epochs(open_epoch: Callable[[], Iterator[Item]], count: int) -> Iterator[Item]:
    """A negative count goes on until an epoch is empty."""
    for _ in itertools.count() if count < 0 else range(count):
        items = open_epoch()
        if (first := next(items, None)) is not None:
            yield first
            yield from items
        elif count < 0:
            return


def repeated_cardinality(cardinality: int, count: int) -> int:
    if count == 0 or cardinality == 0:
        return 0
    return INFINITE if count < 0 else cardinality if cardinality < 0 else cardinality * count


@dataset_op("RepeatDataset")
def repeat(input_dataset: Source, count: int) -> Source:
    if count == 1:
        return input_dataset
    cardinality, picked = repeated_cardinality(input_dataset.cardinality, count), input_dataset.rows
    fused = input_dataset.repeated(count) if input_dataset.repeated else None

    def elements(context: Context) -> Cursor:
        if fused and SHUFFLE_AND_REPEAT in context.fusions:
            return fused.open(context)
        return epochs(lambda: input_dataset.open(context), count)

    def order(context: Context) -> Iterator[Array]:
        assert picked
        if fused and fused.rows and SHUFFLE_AND_REPEAT in context.fusions:
            return fused.rows.order(context)
        return epochs(lambda: picked.order(context), count)

    return rows.reordered(picked, order, cardinality) if picked else Source(elements, cardinality)


def _sliced(source: Source, start: int, stop: int | None, step: int, cardinality: int) -> Source:
    if picked := source.rows:
        return rows.reordered(picked, lambda each: rows.sliced(picked.order(each), start, stop, step), cardinality)

    def elements(context: Context) -> Cursor:
        position = 0
        for item in source.open(context) if stop != 0 else ():
            if isinstance(item, OpError):
                yield item
                continue
            if position >= start and (position - start) % step == 0:
                yield item
            position += 1
            if position == stop:
                return

    return Source(elements, cardinality)


@dataset_op("TakeDataset")
def take(input_dataset: Source, count: int) -> Source:
    if count < 0:
        return input_dataset
    known = input_dataset.cardinality
    return _sliced(input_dataset, 0, count, 1, count if known == INFINITE else min(known, count))


@dataset_op("SkipDataset")
def skip(input_dataset: Source, count: int) -> Source:
    if count <= 0:
        return _sliced(input_dataset, 0, 0, 1, 0) if count else input_dataset
    known = input_dataset.cardinality
    return _sliced(input_dataset, count, None, 1, known if known < 0 else max(known - count, 0))


@dataset_op("ShardDataset")
def shard(input_dataset: Source, num_shards: int, index: int) -> Source:
    require(num_shards > 0, f"Number of shards must be greater than zero (currently num_shards = {num_shards}).")
    require(0 <= index < num_shards, f"Index must be between 0 and {num_shards - 1} (currently index = {index}).")
    known = input_dataset.cardinality
    return _sliced(input_dataset, index, None, num_shards, known if known < 0 else len(range(index, known, num_shards)))


@dataset_op("ConcatenateDataset")
def concatenate(input_dataset: Source, another_dataset: Source) -> Source:
    def elements(context: Context) -> Cursor:
        yield from input_dataset.open(context)
        yield from another_dataset.open(context)

    known = input_dataset.cardinality, another_dataset.cardinality
    return Source(elements, INFINITE if INFINITE in known else UNKNOWN if UNKNOWN in known else sum(known))


@dataset_op("ZipDataset")
def zipped(input_datasets: list[Source]) -> Source:
    cardinality = min((each.cardinality for each in input_datasets if each.cardinality != INFINITE), default=INFINITE)
    plain = [each.rows for each in input_datasets if each.rows and each.rows.is_plain]
    if len(plain) == len(input_datasets):
        row_bytes = sum(each.row_bytes for each in plain)
        return rows.in_order(lambda at: [x for each in plain for x in each.gather(at)], cardinality, row_bytes)

    def elements(context: Context) -> Cursor:
        cursors = [each.open(context) for each in input_datasets]
        while True:
            element: list[Array] = []
            for cursor in cursors:
                if (item := next(cursor, None)) is None:
                    return
                if isinstance(item, OpError):
                    yield item
                    break
                element += item
            else:
                yield element

    return Source(elements, cardinality)


def listed(elements: list[Element]) -> Source:
    return Source(lambda _: iter(elements), len(elements))


def _as_dataset(position: int, column: Sequence[Array]) -> Array:
    return boxed(listed([(each,) for each in column]))


@dataset_op("WindowDataset")
def window(input_dataset: Source, size: int, shift: int, stride: int, drop_remainder: bool) -> Source:
    for name, value in (("size", size), ("shift", shift), ("stride", stride)):
        require(value > 0, f"Window {name} must be greater than zero.")
    span = (size - 1) * stride + 1

    def elements(context: Context) -> Cursor:
        cursor = input_dataset.open(context)
        # An error keeps its element's place, and stands for each window that has it. A timeout is no element.
        held: deque[Element | OpError] = deque()
        while True:
            while len(held) < max(span, shift) and (item := next(cursor, None)) is not None:
                if isinstance(item, errors.DeadlineExceededError):
                    yield item
                else:
                    held.append(item)
            if not held or (drop_remainder and len(held) < span):
                return
            yield joined(list(itertools.islice(held, 0, span, stride)), _as_dataset)
            for _ in range(min(shift, len(held))):
                held.popleft()

    known = input_dataset.cardinality
    return Source(elements, known if known < 0 else len(range(0, known - (span - 1) * drop_remainder, shift)))


@dataset_op("IgnoreErrorsDataset")
def ignore_errors(input_dataset: Source) -> Source:
    def is_kept(item: Element | OpError) -> bool:
        return not isinstance(item, OpError) or isinstance(item, errors.CancelledError | errors.DeadlineExceededError)

    return Source(lambda context: filter(is_kept, input_dataset.open(context)))


@dataset_op("UniqueDataset")
def unique(input_dataset: Source) -> Source:
    def elements(context: Context) -> Cursor:
        cursor, seen = input_dataset.open(context), set()
        while (element := (yield from pull(cursor))) is not None:
            if (key := (element[0].shape, *element[0].flat)) not in seen:
                seen.add(key)
                yield element

    return Source(elements)


@dataset_op("DirectedInterleaveDataset")
def directed_interleave(selector_input_dataset: Source, data_input_datasets: list[Source]) -> Source:
    def elements(context: Context) -> Cursor:
        choices = selector_input_dataset.open(context)
        cursors = {position: each.open(context) for position, each in enumerate(data_input_datasets)}
        while cursors and (choice := (yield from pull(choices))) is not None:
            position = int(choice[0])
            if not 0 <= position < len(data_input_datasets):
                yield invalid(f"Selector index out of range: {position} >= {len(data_input_datasets)}")
            elif position in cursors:
                if (item := next(cursors[position], None)) is None:
                    del cursors[position]
                else:
                    yield item

    return Source(elements)


@dataset_op("OptimizeDataset", optimizations=dtypes.string)
def optimize(input_dataset: Source, optimizations: Array) -> Source:
    """Of TensorFlow's rewrites, only those that change the elements are made."""
    fusions = frozenset(name.decode(errors="replace") for name in optimizations.flat)
    return Source(lambda context: input_dataset.open(context.fusing(fusions)), input_dataset.cardinality)


@dataset_op("ModelDataset")
def model(input_dataset: Source) -> Source:
    """Changes nothing. It stands where TensorFlow has an op, because seeds depend on the number of ops so far."""
    return input_dataset
