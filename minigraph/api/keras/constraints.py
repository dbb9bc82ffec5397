"""Projections that an optimizer applies to a weight after each update."""

from __future__ import annotations

from typing import Any

from minigraph.api.keras import backend
from minigraph.api.keras._catalog import Catalog, Configured, serialize

__all__ = [
    "Constraint",
    "MaxNorm",
    "MinMaxNorm",
    "NonNeg",
    "UnitNorm",
    "deserialize",
    "get",
    "max_norm",
    "min_max_norm",
    "non_neg",
    "serialize",
    "unit_norm",
]


def _with_norms(w: Any, axis: Any, least: float, most: float, rate: float = 1.0) -> Any:
    norms = backend.sqrt(backend.sum(backend.square(w), axis, keepdims=True))
    wanted = rate * backend.clip(norms, least, most) + (1 - rate) * norms
    return w * (wanted / (norms + backend.epsilon()))


class Constraint(Configured):
    def __call__(self, w: Any) -> Any:
        return w


class NonNeg(Constraint):
    def __call__(self, w: Any) -> Any:
        return w * backend.cast(w >= 0.0, backend.dtype(w))


class MaxNorm(Constraint):
    def __init__(self, max_value: float = 2, axis: Any = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def __call__(self, w: Any) -> Any:
        return _with_norms(w, self.axis, 0.0, self.max_value)


class UnitNorm(Constraint):
    def __init__(self, axis: Any = 0) -> None:
        self.axis = axis

    def __call__(self, w: Any) -> Any:
        return _with_norms(w, self.axis, 1.0, 1.0)


class MinMaxNorm(Constraint):
    """Moves the norms by the share `rate` of their way into the range."""

    def __init__(self, min_value: float = 0.0, max_value: float = 1.0, rate: float = 1.0, axis: Any = 0) -> None:
        self.min_value, self.max_value, self.rate, self.axis = min_value, max_value, rate, axis

    def __call__(self, w: Any) -> Any:
        return _with_norms(w, self.axis, self.min_value, self.max_value, self.rate)


max_norm, min_max_norm, non_neg, unit_norm = MaxNorm, MinMaxNorm, NonNeg, UnitNorm

_catalog = Catalog("constraint", __name__)
deserialize, get = _catalog.deserialize, _catalog.get
