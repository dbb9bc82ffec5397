"""Helpers for those who write metrics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import minigraph as tf
from minigraph.api.metrics import common
from minigraph.api.metrics.thresholds import checked_scores, count_outcomes
from minigraph.framework import Tensor
from minigraph.ops.debugging.alignment import fitted_weights, match_ranks

_OUTCOMES = {"tp": "true_positives", "fn": "false_negatives", "tn": "true_negatives", "fp": "false_positives"}


def remove_squeezable_dimensions(
    labels: Any, predictions: Any, expected_rank_diff: int = 0, name: str | None = None
) -> tuple[Tensor, Tensor]:
    return match_ranks(labels, predictions, expected_rank_diff)


def align_with_weights(predictions: Any, labels: Any, weights: Any) -> tuple[Tensor, Tensor | None, Tensor | None]:
    if labels is None:
        predictions = tf.convert_to_tensor(predictions)
        return predictions, None, fitted_weights(weights, predictions)
    labels, predictions, weights = common.aligned(labels, predictions, weights)
    return predictions, labels, weights


def confusion_matrix_at_thresholds(
    labels: Any,
    predictions: Any,
    thresholds: Sequence[float],
    weights: Any = None,
    includes: Sequence[str] | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The counts and their updates, under those of the keys "tp", "fn", "tn" and "fp" that are in `includes`."""
    if unknown := set(includes or ()) - _OUTCOMES.keys():
        raise ValueError(f"Invalid key: {min(unknown)}.")
    keys = [key for key in _OUTCOMES if includes is None or key in includes]
    counts, updates = count_outcomes(
        labels, checked_scores(predictions), weights, thresholds, [_OUTCOMES[key] for key in keys]
    )
    return dict(zip(keys, counts)), dict(zip(keys, updates))


def aggregate_variable(v: Any, collections: common.Collections) -> Tensor:
    value = tf.identity(v)
    return common.published(value, value, collections, None)[0]


def safe_scalar_div(numerator: Tensor, denominator: Tensor, name: str) -> Any:
    return tf.div_no_nan(numerator, denominator, name)


def average_precision_at_top_k(labels: Any, predictions_idx: Any, *args: Any, **kwargs: Any) -> Any:
    return tf.contrib.metrics.streaming_sparse_average_precision_at_top_k(predictions_idx, labels, *args, **kwargs)
