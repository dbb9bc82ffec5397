"""The confusion matrix."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Tensor, control_dependencies, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.basic import identity
from minigraph.ops.debugging.alignment import match_ranks
from minigraph.ops.debugging.comparisons import assert_less, assert_non_negative


def _classes(x: Tensor, what: str, count: Tensor | None) -> Tensor:
    x = maths.cast(x, dtypes.int64)
    with control_dependencies([assert_non_negative(x, message=f"`{what}` contains negative values")]):
        x = identity(x)
    with control_dependencies([] if count is None else [assert_less(x, count, message=f"`{what}` out of bound")]):
        return identity(x)


def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    weights: Any = None,
) -> Tensor:
    """Counts, or sums the weights of, the pairs of a label (the row) and a prediction (the column)."""
    with name_scope(name, "confusion_matrix", [labels, predictions, num_classes, weights]):
        labels, predictions = match_ranks(labels, predictions)
        count = None if num_classes is None else maths.cast(num_classes, dtypes.int64)
        labels, predictions = _classes(labels, "labels", count), _classes(predictions, "predictions", count)
        if count is None:
            count = maths.maximum(maths.maximum(maths.reduce_max(labels), maths.reduce_max(predictions)), -1) + 1
        if weights is None:
            amounts = arrays.ones_like(predictions, dtype)
        else:
            amounts = maths.cast(convert_to_tensor(weights, name="weights"), dtype)
            predictions.shape.assert_is_compatible_with(amounts.shape)
        return arrays.scatter_nd(arrays.stack([labels, predictions], 1), amounts, arrays.stack([count, count]))
