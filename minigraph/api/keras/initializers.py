"""Initializers. The plain random ones are narrower by default than those of `tf.initializers`."""

from __future__ import annotations

from typing import Any

from minigraph.api.keras._catalog import Catalog, serialize
from minigraph.framework import dtypes
from minigraph.ops.random import initializers as _plain
from minigraph.ops.random.initializers import (
    Constant,
    GlorotNormal,
    GlorotUniform,
    Identity,
    Initializer,
    Ones,
    Orthogonal,
    VarianceScaling,
    Zeros,
    he_normal,
    he_uniform,
    lecun_normal,
    lecun_uniform,
)

__all__ = [
    "Constant",
    "Identity",
    "Initializer",
    "Ones",
    "Orthogonal",
    "RandomNormal",
    "RandomUniform",
    "TruncatedNormal",
    "VarianceScaling",
    "Zeros",
    "constant",
    "deserialize",
    "get",
    "glorot_normal",
    "glorot_uniform",
    "he_normal",
    "he_uniform",
    "identity",
    "lecun_normal",
    "lecun_uniform",
    "normal",
    "ones",
    "orthogonal",
    "random_normal",
    "random_uniform",
    "serialize",
    "truncated_normal",
    "uniform",
    "zeros",
]


class RandomUniform(_plain.RandomUniform):
    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None, dtype: Any = dtypes.float32):
        super().__init__(minval, maxval, seed, dtype)


class RandomNormal(_plain.RandomNormal):
    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None, dtype: Any = dtypes.float32):
        super().__init__(mean, stddev, seed, dtype)


class TruncatedNormal(_plain.TruncatedNormal):
    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None, dtype: Any = dtypes.float32):
        super().__init__(mean, stddev, seed, dtype)


constant, identity, orthogonal, truncated_normal = Constant, Identity, Orthogonal, TruncatedNormal
glorot_normal, glorot_uniform = GlorotNormal, GlorotUniform
one = ones = Ones
zero = zeros = Zeros
normal = random_normal = RandomNormal
uniform = random_uniform = RandomUniform

_catalog = Catalog("initializer", __name__)
deserialize, get = _catalog.deserialize, _catalog.get
