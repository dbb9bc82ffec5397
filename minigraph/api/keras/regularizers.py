"""Penalties on weights."""

from __future__ import annotations

from typing import Any

from minigraph.api.keras import backend
from minigraph.api.keras._catalog import Catalog, Configured, serialize
from minigraph.ops import maths

__all__ = ["L1L2", "Regularizer", "deserialize", "get", "l1", "l1_l2", "l2", "serialize"]


class Regularizer(Configured):
    """Maps a weight to its penalty."""

    def __call__(self, x: Any) -> Any:
        return 0.0


class L1L2(Regularizer):
    """`l1` times the sum of the magnitudes, and `l2` times that of the squares."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = float(backend.cast_to_floatx(l1)), float(backend.cast_to_floatx(l2))

    def __call__(self, x: Any) -> Any:
        sizes = ((self.l1, maths.abs), (self.l2, maths.square))
        terms = [factor * maths.reduce_sum(size(x)) for factor, size in sizes if factor]
        return sum(terms, 0.0) if terms else backend.constant(0.0)


def l1(l: float = 0.01) -> L1L2:  # noqa: E741
    return L1L2(l1=l)


def l2(l: float = 0.01) -> L1L2:  # noqa: E741
    return L1L2(l2=l)


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    return L1L2(l1, l2)


_catalog = Catalog("regularizer", __name__)
deserialize, get = _catalog.deserialize, _catalog.get
