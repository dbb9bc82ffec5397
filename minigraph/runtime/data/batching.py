"""Datasets that stack elements, and that take stacks apart."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence

import numpy as np

from minigraph.framework import dtypes, errors
from minigraph.framework.errors import OpError
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList
from minigraph.ops.core.hosting import invalid, require
from minigraph.runtime.data import rows
from minigraph.runtime.data.origins import kept
from minigraph.runtime.data.sources import MAP_AND_BATCH, Context, Cursor, Element, Source, dataset_op, joined, pull


def _stacked(position: int, column: Sequence[Array]) -> Array:
    with contextlib.suppress(ValueError):
        return np.stack(column) if column[0].dtype == object else np.array(column)
    odd = next(i for i, array in enumerate(column) if array.shape != column[0].shape)
    raise invalid(
        f"Cannot batch tensors with different shapes in component {position}. First element had shape "
        f"{list(column[0].shape)} and element {odd} had shape {list(column[odd].shape)}."
    )


def _batched(
    source: Source, size: int, drop_remainder: bool, stack: Callable[[int, Sequence[Array]], Array], fuses: bool = False
) -> Source:
    """As in TensorFlow, an error costs its whole batch. It ends the batch, unless a fused `map` is filling that."""
    require(size > 0, "Batch size must be greater than zero.")

    def elements(context: Context) -> Cursor:
        is_fused = fuses and MAP_AND_BATCH in context.fusions
        group: list[Element | OpError] = []
        for item in source.open(context):
            if isinstance(item, errors.DeadlineExceededError):  # A timeout is no fault of the data.
                yield item
                continue
            group.append(item)
            if len(group) == size or (not is_fused and isinstance(item, OpError)):
                yield joined(group, stack)
                group = []
        if group and (not drop_remainder or any(isinstance(item, OpError) for item in group)):
            yield joined(group, stack)

    known = source.cardinality
    return Source(elements, known if known < 0 else known // size if drop_remainder else -(-known // size))


@dataset_op("BatchDatasetV2")
def batch(input_dataset: Source, batch_size: int, drop_remainder: bool) -> Source:
    batches = _batched(input_dataset, batch_size, drop_remainder, _stacked, input_dataset.is_map)
    if picked := input_dataset.rows:
        batches.open = lambda each: map(picked.gather, rows.regrouped(picked.order(each), batch_size, drop_remainder))
    return batches


@dataset_op("PaddedBatchDatasetV2", padded_shapes=dtypes.int64, padding_values=TypeList("Toutput_types"))
def padded_batch(
    input_dataset: Source,
    batch_size: int,
    padded_shapes: list[Array],
    padding_values: list[Array],
    drop_remainder: bool,
) -> Source:
    require(all(shape.ndim == 1 for shape in padded_shapes), "All padded shapes must be vectors")
    require(all(value.ndim == 0 for value in padding_values), "All padding values must be scalars")
    shapes, fillers = kept(padded_shapes), kept(padding_values)

    def stack(position: int, column: Sequence[Array]) -> Array:
        wanted = shapes[position]
        require(
            all(array.ndim == len(wanted) for array in column),
            f"All elements in a batch must have the same rank as the padded shape for component {position}.",
        )
        if not len(wanted):
            return _stacked(position, column)
        largest = np.array([array.shape for array in column]).max(0)
        if np.any((wanted >= 0) & (wanted < largest)):
            message = f"Attempted to pad to a smaller size than the input element: {largest} to {wanted}."
            raise errors.DataLossError(None, None, message)
        padded = np.full((len(column), *np.where(wanted < 0, largest, wanted)), fillers[position])
        for row, array in zip(padded, column):
            row[tuple(map(slice, array.shape))] = array
        return padded

    return _batched(input_dataset, batch_size, drop_remainder, stack)


@dataset_op("UnbatchDataset")
def unbatch(input_dataset: Source) -> Source:
    def elements(context: Context) -> Cursor:
        cursor = input_dataset.open(context)
        while (element := (yield from pull(cursor))) is not None:
            if not all(array.ndim for array in element):
                yield invalid("Input element must have a non-scalar value in each component.")
            elif len({len(array) for array in element}) > 1:
                yield invalid("Input element must have the same batch size in each component.")
            else:
                yield from rows.each_row(element)

    return Source(elements)
