"""Losses: functions that average over the last axis, and classes that also weigh and reduce the batch."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

from minigraph.api.keras import backend
from minigraph.api.keras._catalog import Catalog, Configured, serialize
from minigraph.framework import Tensor, name_scope
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, maths, nn
from minigraph.ops.debugging.alignment import fitted_weights

__all__ = [
    "KLD",
    "MAE",
    "MAPE",
    "MSE",
    "MSLE",
    "BinaryCrossentropy",
    "CategoricalCrossentropy",
    "CategoricalHinge",
    "CosineSimilarity",
    "Hinge",
    "Huber",
    "KLDivergence",
    "LogCosh",
    "Loss",
    "MeanAbsoluteError",
    "MeanAbsolutePercentageError",
    "MeanSquaredError",
    "MeanSquaredLogarithmicError",
    "Poisson",
    "SparseCategoricalCrossentropy",
    "SquaredHinge",
    "binary_crossentropy",
    "categorical_crossentropy",
    "categorical_hinge",
    "cosine",
    "cosine_proximity",
    "cosine_similarity",
    "deserialize",
    "get",
    "hinge",
    "kld",
    "kullback_leibler_divergence",
    "logcosh",
    "mae",
    "mape",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_squared_error",
    "mean_squared_logarithmic_error",
    "mse",
    "msle",
    "poisson",
    "serialize",
    "sparse_categorical_crossentropy",
    "squared_hinge",
]


def _on_tensors(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def loss(y_true: Any, y_pred: Any, *args: Any, **kwargs: Any) -> Any:
        y_pred = convert(y_pred)
        return function(maths.cast(y_true, y_pred.dtype.base_dtype), y_pred, *args, **kwargs)

    return loss


@_on_tensors
def mean_squared_error(y_true: Tensor, y_pred: Tensor) -> Any:
    return maths.reduce_mean(maths.squared_difference(y_pred, y_true), -1)


@_on_tensors
def mean_absolute_error(y_true: Tensor, y_pred: Tensor) -> Any:
    return maths.reduce_mean(abs(y_pred - y_true), -1)


@_on_tensors
def mean_absolute_percentage_error(y_true: Tensor, y_pred: Tensor) -> Any:
    return 100.0 * maths.reduce_mean(abs((y_true - y_pred) / maths.maximum(abs(y_true), backend.epsilon())), -1)


@_on_tensors
def mean_squared_logarithmic_error(y_true: Tensor, y_pred: Tensor) -> Any:
    return mean_squared_error(*(maths.log(maths.maximum(y, backend.epsilon()) + 1.0) for y in (y_true, y_pred)))


def _shortfall(y_true: Tensor, y_pred: Tensor) -> Any:
    """How far the margin is below 1. Labels that are all 0 or 1 count as -1 and 1."""
    is_binary = maths.reduce_all(maths.equal(y_true, 0) | maths.equal(y_true, 1))
    return maths.maximum(1.0 - arrays.where_v2(is_binary, 2.0 * y_true - 1.0, y_true) * y_pred, 0.0)


@_on_tensors
def hinge(y_true: Tensor, y_pred: Tensor) -> Any:
    return maths.reduce_mean(_shortfall(y_true, y_pred), -1)


@_on_tensors
def squared_hinge(y_true: Tensor, y_pred: Tensor) -> Any:
    return maths.reduce_mean(maths.square(_shortfall(y_true, y_pred)), -1)


@_on_tensors
def categorical_hinge(y_true: Tensor, y_pred: Tensor) -> Any:
    lead = maths.reduce_sum(y_true * y_pred, -1) - maths.reduce_max((1.0 - y_true) * y_pred, -1)
    return maths.maximum(1.0 - lead, 0.0)


@_on_tensors
def logcosh(y_true: Tensor, y_pred: Tensor) -> Any:
    error = y_pred - y_true
    return maths.reduce_mean(error + nn.softplus(-2.0 * error) - math.log(2), -1)


@_on_tensors
def poisson(y_true: Tensor, y_pred: Tensor) -> Any:
    return maths.reduce_mean(y_pred - y_true * maths.log(y_pred + backend.epsilon()), -1)


@_on_tensors
def kullback_leibler_divergence(y_true: Tensor, y_pred: Tensor) -> Any:
    p, q = (backend.clip(y, backend.epsilon(), 1) for y in (y_true, y_pred))
    return maths.reduce_sum(p * maths.log(p / q), -1)


@_on_tensors
def cosine_similarity(y_true: Tensor, y_pred: Tensor, axis: int = -1) -> Any:
    return maths.reduce_sum(backend.l2_normalize(y_true, axis) * backend.l2_normalize(y_pred, axis), axis)


@_on_tensors
def binary_crossentropy(y_true: Tensor, y_pred: Tensor, from_logits: bool = False, label_smoothing: Any = 0) -> Any:
    smoothed = y_true * (1.0 - label_smoothing) + 0.5 * label_smoothing
    return maths.reduce_mean(backend.binary_crossentropy(smoothed, y_pred, from_logits), -1)


@_on_tensors
def categorical_crossentropy(
    y_true: Tensor, y_pred: Tensor, from_logits: bool = False, label_smoothing: Any = 0
) -> Any:
    # TensorFlow counts along the second axis, even of sequences: see docs/layers.md.
    classes = maths.cast(arrays.shape(y_true)[:2][-1], y_pred.dtype)
    smoothed = y_true * (1.0 - label_smoothing) + label_smoothing / classes
    return backend.categorical_crossentropy(smoothed, y_pred, from_logits)


def sparse_categorical_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False, axis: int = -1) -> Any:
    return backend.sparse_categorical_crossentropy(y_true, y_pred, from_logits, axis)


@_on_tensors
def _huber(y_true: Tensor, y_pred: Tensor, delta: Any) -> Any:
    error = abs(y_pred - y_true)
    near = maths.minimum(error, delta)
    return 0.5 * near * near + delta * (error - near)


mse = MSE = mean_squared_error
mae = MAE = mean_absolute_error
mape = MAPE = mean_absolute_percentage_error
msle = MSLE = mean_squared_logarithmic_error
kld = KLD = kullback_leibler_divergence
cosine = cosine_proximity = cosine_similarity


class Loss(Configured):
    """A subclass writes `call`. `reduction` is "none", "sum", or for the mean "sum_over_batch_size" or "auto"."""

    def __init__(self, reduction: str = "auto", name: str | None = None) -> None:
        if reduction not in ("auto", "none", "sum", "sum_over_batch_size"):
            raise ValueError(f"Invalid Reduction Key {reduction}.")
        self.reduction, self.name = reduction, name

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError("A subclass of Loss must write call.")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        with name_scope((self.name or type(self).__name__).strip("<>_")):
            losses = convert(self.call(y_true, y_pred))
            dtype = losses.dtype
            # TensorFlow weighs and sums in single precision, whatever the type of the losses.
            losses = maths.cast(losses, "float32")
            if sample_weight is not None:
                losses = losses * fitted_weights(maths.cast(sample_weight, "float32"), losses)
            if self.reduction != "none":
                count = 1.0 if self.reduction == "sum" else maths.cast(arrays.size(losses), "float32")
                losses = maths.div_no_nan(maths.reduce_sum(losses), count)
            return maths.cast(losses, dtype)


def _loss_class(class_name: str, function: Callable[..., Any], default_name: str = "", **defaults: Any) -> type[Loss]:
    """The class that applies `function`, and takes its further arguments, `defaults`, before those of `Loss`."""
    everything = {**defaults, "reduction": "auto", "name": default_name or function.__name__}

    class Applying(Loss):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            if len(args) > len(everything) or not kwargs.keys() <= set([*everything][len(args) :]):
                raise TypeError(f"{class_name} takes {', '.join(everything)}, but got {args} and {kwargs}.")
            vars(self).update({**everything, **dict(zip(everything, args)), **kwargs})
            super().__init__(self.reduction, self.name)

        def call(self, y_true: Any, y_pred: Any) -> Any:
            return function(y_true, y_pred, **{name: getattr(self, name) for name in defaults})

        def get_config(self) -> dict[str, Any]:
            return {name: getattr(self, name) for name in everything}

    Applying.__name__ = Applying.__qualname__ = class_name
    return Applying


MeanSquaredError = _loss_class("MeanSquaredError", mse)
MeanAbsoluteError = _loss_class("MeanAbsoluteError", mae)
MeanAbsolutePercentageError = _loss_class("MeanAbsolutePercentageError", mape)
MeanSquaredLogarithmicError = _loss_class("MeanSquaredLogarithmicError", msle)
Hinge = _loss_class("Hinge", hinge)
SquaredHinge = _loss_class("SquaredHinge", squared_hinge)
CategoricalHinge = _loss_class("CategoricalHinge", categorical_hinge)
LogCosh = _loss_class("LogCosh", logcosh)
Poisson = _loss_class("Poisson", poisson)
KLDivergence = _loss_class("KLDivergence", kld)
CosineSimilarity = _loss_class("CosineSimilarity", cosine_similarity, axis=-1)
Huber = _loss_class("Huber", _huber, "huber_loss", delta=1.0)
BinaryCrossentropy = _loss_class("BinaryCrossentropy", binary_crossentropy, from_logits=False, label_smoothing=0)
CategoricalCrossentropy = _loss_class(
    "CategoricalCrossentropy", categorical_crossentropy, from_logits=False, label_smoothing=0
)
SparseCategoricalCrossentropy = _loss_class(
    "SparseCategoricalCrossentropy", sparse_categorical_crossentropy, from_logits=False
)

_catalog = Catalog("loss function", __name__)
deserialize, get = _catalog.deserialize, _catalog.get
