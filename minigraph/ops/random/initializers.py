"""Objects that make the first value of a variable, given its shape."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from minigraph.framework import dtypes
from minigraph.framework.conversion import constant
from minigraph.framework.dtypes import DType, as_dtype
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays, maths
from minigraph.ops.linalg import qr
from minigraph.ops.random.distributions import random_normal, random_uniform, truncated_normal

_TRUNCATED_STDDEV = math.sqrt(1 - 4 * math.exp(-2) / math.sqrt(math.tau) / math.erf(math.sqrt(2)))
"""Of a standard normal distribution cut at -2 and 2."""


def _floating(dtype: Any) -> DType:
    found = as_dtype(dtype)
    if not found.is_floating:
        raise ValueError(f"Expected floating point type, got {found}.")
    return found


def _whole_shape(shape: Any, partition_info: Any) -> list[int]:
    """The shape of the variable, of which `shape` may be one part."""
    return [int(size) for size in (shape if partition_info is None else partition_info.full_shape)]


class Initializer:
    """Called with a shape, and perhaps a dtype and the `partition_info` of a variable's part, it returns a tensor."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        """The arguments from which `from_config` makes an equal initializer."""
        return {}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """Undoes `get_config`."""
        return cls(**config)


class _Builtin(Initializer):
    """Has a default dtype, and keeps each argument as the attribute of that name."""

    dtype: DType

    def _dtype(self, dtype: Any) -> DType:
        return self.dtype if dtype is None else as_dtype(dtype).base_dtype

    def get_config(self) -> dict[str, Any]:
        # A user's subclass may take other arguments, and adds them itself.
        own = next(kind for kind in type(self).__mro__ if kind.__module__ == __name__)
        names = [name for name in inspect.signature(own).parameters if name != "verify_shape"]
        return {name: self.dtype.name if name == "dtype" else getattr(self, name) for name in names}


class Zeros(_Builtin):
    """All zeros."""

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return arrays.zeros(shape, self._dtype(dtype))


class Ones(_Builtin):
    """All ones."""

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return arrays.ones(shape, self._dtype(dtype))


class Constant(_Builtin):
    """The given values, laid out in the shape. The last one repeats to fill it, unless `verify_shape`."""

    def __init__(self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False) -> None:
        if not (np.isscalar(value) or isinstance(value, list | tuple | np.ndarray)):
            raise TypeError(
                f"Invalid type for initial value: {type(value)} "
                "(expected Python scalar, list or tuple of values, or numpy.ndarray)."
            )
        self.value, self.dtype, self._verify_shape = value, as_dtype(dtype), verify_shape

    def __call__(
        self, shape: Any, dtype: Any = None, partition_info: Any = None, verify_shape: bool | None = None
    ) -> Tensor:
        verify_shape = self._verify_shape if verify_shape is None else verify_shape
        return constant(self.value, self._dtype(dtype), shape, verify_shape=verify_shape)


class RandomUniform(_Builtin):
    """Draws from `random_uniform`."""

    def __init__(
        self, minval: Any = 0, maxval: Any = None, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.minval, self.maxval, self.seed, self.dtype = minval, maxval, seed, as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return random_uniform(shape, self.minval, self.maxval, self._dtype(dtype), self.seed)


class _Bell(_Builtin):
    _draw: ClassVar[Callable[..., Tensor]]

    def __init__(
        self, mean: Any = 0.0, stddev: Any = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.mean, self.stddev, self.seed, self.dtype = mean, stddev, seed, _floating(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return type(self)._draw(shape, self.mean, self.stddev, self._dtype(dtype), self.seed)


class RandomNormal(_Bell):
    """Draws from `random_normal`."""

    _draw = random_normal


class TruncatedNormal(_Bell):
    """Draws from `truncated_normal`."""

    _draw = truncated_normal


class UniformUnitScaling(_Builtin):
    """Uniform weights with which a product keeps the variance of its input, times `factor`."""

    def __init__(self, factor: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        self.factor, self.seed, self.dtype = factor, seed, _floating(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        limit = math.sqrt(3 / max(math.prod(_whole_shape(shape, partition_info)[:-1]), 1)) * self.factor
        return random_uniform(shape, -limit, limit, self._dtype(dtype), self.seed)


def fans(shape: list[int]) -> dict[str, float]:
    """The last two axes count inputs and outputs, and any others the taps of a filter."""
    *taps, inputs, outputs = shape if len(shape) > 1 else (shape or [1]) * 2
    fan_in, fan_out = math.prod(taps) * inputs, math.prod(taps) * outputs
    return {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}


class VarianceScaling(_Builtin):
    """Weights whose variance is `scale` over the number of inputs, of outputs, or their average.

    The distribution is `uniform`, `untruncated_normal`, or `truncated_normal`, which `normal` also stands for.
    """

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        if scale <= 0:
            raise ValueError("`scale` must be positive float.")
        if mode not in fans([]):
            raise ValueError(f"Invalid `mode` argument: {mode!r}. It must be one of {', '.join(fans([]))}.")
        if distribution.lower() not in ("normal", "uniform", "truncated_normal", "untruncated_normal"):
            raise ValueError(f"Invalid `distribution` argument: {distribution!r}.")
        self.scale, self.mode, self.distribution = scale, mode, distribution.lower()
        self.seed, self.dtype = seed, _floating(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        variance = self.scale / max(1.0, fans(_whole_shape(shape, partition_info))[self.mode])
        dtype = self._dtype(dtype)
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return random_uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random_normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        return truncated_normal(shape, 0.0, math.sqrt(variance) / _TRUNCATED_STDDEV, dtype, self.seed)


class GlorotUniform(VarianceScaling):
    """Uniform, with variance 2 / (inputs + outputs). Also known as Xavier initialization."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class GlorotNormal(VarianceScaling):
    """Truncated normal, with variance 2 / (inputs + outputs)."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


def he_normal(seed: int | None = None) -> VarianceScaling:
    """Truncated normal, with variance 2 / inputs."""
    return VarianceScaling(2.0, seed=seed)


def he_uniform(seed: int | None = None) -> VarianceScaling:
    """Uniform, with variance 2 / inputs."""
    return VarianceScaling(2.0, distribution="uniform", seed=seed)


def lecun_normal(seed: int | None = None) -> VarianceScaling:
    """Truncated normal, with variance 1 / inputs."""
    return VarianceScaling(seed=seed)


def lecun_uniform(seed: int | None = None) -> VarianceScaling:
    """Uniform, with variance 1 / inputs."""
    return VarianceScaling(distribution="uniform", seed=seed)


class Orthogonal(_Builtin):
    """`gain` times a random matrix with orthonormal rows or columns. All axes but the last count as rows."""

    def __init__(self, gain: float = 1.0, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        self.gain, self.seed, self.dtype = gain, seed, _floating(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        shape = _whole_shape(shape, None)
        if len(shape) < 2:
            raise ValueError("The tensor to initialize must be at least two-dimensional")
        rows, columns = math.prod(shape[:-1]), shape[-1]
        q, r = qr(random_normal([max(rows, columns), min(rows, columns)], dtype=self._dtype(dtype), seed=self.seed))
        # The factorization's own choice of signs would favour some matrices.
        q *= maths.sign(arrays.diag_part(r))
        return self.gain * arrays.reshape(arrays.transpose(q) if rows < columns else q, shape)


class Identity(_Builtin):
    """`gain` times an identity matrix, which need not be square."""

    def __init__(self, gain: float = 1.0, dtype: Any = dtypes.float32) -> None:
        self.gain, self.dtype = gain, _floating(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        whole = _whole_shape(shape, partition_info)
        if len(whole) != 2:
            raise ValueError("Identity matrix initializer can only be used for 2D matrices.")
        matrix = arrays.eye(whole[0], whole[1], dtype=self._dtype(dtype))
        if partition_info is not None:
            matrix = arrays.slice(matrix, partition_info.var_offset, TensorShape(shape))
        return self.gain * matrix
