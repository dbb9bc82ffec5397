"""The edit distance between sequences."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, TensorShape, dtypes, name_scope
from minigraph.framework.sparse_tensor import as_sparse
from minigraph.ir import Element, Size, Value, prim, sizes
from minigraph.ops import arrays
from minigraph.ops.core import NUMERIC, constant_shape, op
from minigraph.ops.sparse.basics import checked_columns
from minigraph.ops.sparse.ordering import count_of


def _padded(indices: Value, values: Value, shape: list[Size], outer: list[Size]) -> tuple[Value, Value]:
    """The sequences as the rows of a matrix, without gaps, and their lengths."""
    rows = prim.zeros(indices.shape[:1], Element.I64)
    for column, size in zip(checked_columns(indices, shape), outer):
        rows = rows * size + column
    count = sizes.product(outer)
    lengths = prim.scatter("add", prim.zeros([count], Element.I64), [rows], prim.full(rows.shape, 1, Element.I64))
    places = prim.iota(rows.shape) - prim.gather(prim.scan("add", lengths, 0) - lengths, [rows])
    longest = prim.size_of(prim.max(prim.reduce("max", lengths, [0]), 1))
    return prim.scatter("replace", prim.zeros([count, longest], values.element), [rows, places], values), lengths


def _distances_shape(op: Operation) -> TensorShape:
    left, right = (constant_shape(op.inputs[i]) for i in (2, 5))
    if not (left.is_fully_defined() and right.is_fully_defined()):
        return TensorShape(None)
    return TensorShape(list(map(max, left.as_list()[:-1], right.as_list()[:-1])))


@op(
    "EditDistance",
    dtypes=NUMERIC,
    types={f"{side}_{part}": dtypes.int64 for side in ("hypothesis", "truth") for part in ("indices", "shape")},
    out=dtypes.float32,
    shape=_distances_shape,
    differentiable=False,
)
def _edit_distance(
    hypothesis_indices: Value,
    hypothesis_values: Value,
    hypothesis_shape: Value,
    truth_indices: Value,
    truth_values: Value,
    truth_shape: Value,
    *,
    normalize: bool = True,
) -> Value:
    left_shape, right_shape = (prim.counts_of(x, "the dense shape") for x in (hypothesis_shape, truth_shape))
    if len(left_shape) != len(right_shape) or len(left_shape) < 2:
        prim.fail("The sequences must have one rank, of at least 2, but have shapes {} and {}", left_shape, right_shape)
    outer = [sizes.maximum(*pair) for pair in zip(left_shape[:-1], right_shape)]
    for source in (hypothesis_shape, truth_shape):
        prim.require_countable(outer, source)
    left, left_lengths = _padded(hypothesis_indices, hypothesis_values, left_shape, outer)
    right, right_lengths = _padded(truth_indices, truth_values, right_shape, outer)
    count, width = right.shape
    steps = prim.iota([count, width + 1], 1)

    def next_row(done: Value, costs: Value) -> tuple[Value, list[Value]]:
        item = prim.expand_dims(prim.gather(left, [prim.iota([count]), done]), 1)
        replacing = prim.slice_axis(costs, 1, 0, width) + prim.convert(prim.ne(item, right), Element.I64)
        best = prim.min(costs + 1, prim.pad(replacing, [0, 1], [0, 0], done + 1))
        # Insertions chain along the row, which makes them a running minimum.
        best = prim.scan("min", best - steps, 1) + steps
        return done + 1 < left_lengths, [done + 1, prim.select(prim.expand_dims(done < left_lengths, 1), best, costs)]

    _, costs = prim.repeat(next_row, [prim.zeros([], Element.I64), steps], left_lengths > 0)
    distances = prim.convert(prim.gather(costs, [prim.iota([count]), right_lengths]), Element.F32)
    if normalize:
        ratios = distances / prim.convert(right_lengths, Element.F32)
        distances = prim.select(right_lengths > 0, ratios, prim.select(distances > 0, np.inf, distances))
    return prim.reshape(distances, outer)


def edit_distance(hypothesis: Any, truth: Any, normalize: bool = True, name: str | None = "edit_distance") -> Tensor:
    """The Levenshtein distances between sequences along the last axis. `normalize` divides by the truth's length."""
    left, right = as_sparse(hypothesis), as_sparse(truth)
    with name_scope(name, "edit_distance", [left, right]) as scope:
        items = [left.values, right.values]
        if left.dtype not in NUMERIC:
            ids = arrays.unique(arrays.concat(items, 0)).idx
            items = [ids[: count_of(left.values)], ids[count_of(left.values) :]]
        operands = left.indices, items[0], left.dense_shape, right.indices, items[1], right.dense_shape
        return _edit_distance(*operands, normalize, scope)
