"""Bijectors that mix or move the parts of a vector."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigraph.api.contrib.distributions.bijectors.base import Bijector, VolumePreserving, parameters_of
from minigraph.api.contrib.distributions.scales import solved, summed_scale
from minigraph.api.linalg.operators import LinearOperator
from minigraph.framework import TensorShape, convert_to_tensor, dtypes
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_shape, constant_value
from minigraph.ops.nn.probabilities import log_softmax, softmax


def _as_long(vectors: Any, like: Any) -> Any:
    if vectors.shape.rank and like.shape.rank and vectors.shape[-1].value is None and like.shape[-1].value != 1:
        vectors.set_shape(vectors.shape[:-1].concatenate(like.shape[-1:]))
    return vectors


class AffineLinearOperator(Bijector):
    """`scale @ x + shift`, where `scale` is a `LinearOperator`."""

    shift: Any
    scale: Any

    def __init__(
        self, shift: Any = None, scale: Any = None, validate_args: bool = False, name: str = "affine_linear_operator"
    ) -> None:
        if not (scale is None or isinstance(scale, LinearOperator)):
            raise TypeError(f"scale is not an instance of tf.linalg.LinearOperator: {scale!r}")
        dtype: Any = None if scale is None else scale.dtype
        self.shift = None if shift is None else convert_to_tensor(shift, preferred_dtype=dtype)
        self.scale = scale
        if dtype is not None and self.shift is not None and self.shift.dtype.base_dtype != dtype:
            raise TypeError(f"shift is {self.shift.dtype.name}, but scale is {dtype.name}.")
        super().__init__(
            None, True, validate_args, dtype if self.shift is None else self.shift.dtype.base_dtype, 1, name=name
        )

    def _if_invertible(self, x: Any) -> Any:
        if not self.validate_args or self.scale is None:
            return x
        return self._required(x, maths.is_finite(self._log_volume(x)), "The scale is singular.")

    def _log_volume(self, x: Any) -> Any:
        if isinstance(self.scale, LinearOperator):
            return self.scale.log_abs_determinant()
        return maths.log(abs(self.scale)) * maths.cast(arrays.shape(x)[-1], self.scale.dtype)

    def _forward(self, x: Any) -> Any:
        x = self._if_invertible(x)
        if self.scale is not None:
            x = _as_long(self.scale.matvec(x), x) if isinstance(self.scale, LinearOperator) else x * self.scale
        return x if self.shift is None else x + self.shift

    def _inverse(self, y: Any) -> Any:
        y = self._if_invertible(y if self.shift is None else y - self.shift)
        if self.scale is None:
            return y
        return _as_long(solved(self.scale, y), y) if isinstance(self.scale, LinearOperator) else y / self.scale

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return arrays.zeros([], x.dtype.base_dtype) if self.scale is None else self._log_volume(self._if_invertible(x))


class Affine(AffineLinearOperator):
    """`scale @ x + shift`. The scale is the sum of the given parts, or else the identity.

    The perturbation is `scale_perturb_factor @ diag(scale_perturb_diag) @ scale_perturb_factor.T`.
    """

    def __init__(
        self,
        shift: Any = None,
        scale_identity_multiplier: Any = None,
        scale_diag: Any = None,
        scale_tril: Any = None,
        scale_perturb_factor: Any = None,
        scale_perturb_diag: Any = None,
        validate_args: bool = False,
        name: str = "affine",
    ) -> None:
        shift, multiplier, diag, tril, factor, weights = parameters_of(
            shift, scale_identity_multiplier, scale_diag, scale_tril, scale_perturb_factor, scale_perturb_diag
        )
        is_uniform = diag is None and tril is None and factor is None and weights is None
        scale = None if is_uniform else summed_scale(shift, multiplier, diag, tril, factor, weights)
        super().__init__(shift, scale, validate_args, name)
        if is_uniform:
            self.scale = arrays.ones([], self.dtype or dtypes.float32) if multiplier is None else multiplier
            self._dtype = self.scale.dtype.base_dtype


class Permute(VolumePreserving):
    """Reorders the last axis."""

    def __init__(self, permutation: Any, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(None, True, validate_args, None, 1, name=name)
        order = convert_to_tensor(permutation, name="permutation")
        if not order.dtype.is_integer:
            raise TypeError(f"permutation must hold integers, not {order.dtype.name}.")
        message = "Permutation over `d` must contain exactly one of each of `{0, 1, ..., d}`."
        if (known := constant_value(order)) is not None and sorted(known.tolist()) != list(range(known.size)):
            raise ValueError(message)
        is_complete = maths.equal(arrays.sort(order), maths.range(arrays.size(order, out_type=order.dtype)))
        self.permutation = self._required(order, is_complete, message)

    def _forward(self, x: Any) -> Any:
        return arrays.gather(x, self.permutation, axis=-1)

    def _inverse(self, y: Any) -> Any:
        return arrays.gather(y, arrays.invert_permutation(self.permutation), axis=-1)


class Reshape(VolumePreserving):
    """Gives the last axes another shape. Each shape may hold one -1."""

    def __init__(
        self, event_shape_out: Any, event_shape_in: Any = (-1,), validate_args: bool = False, name: str | None = None
    ) -> None:
        super().__init__(None, True, validate_args, None, 0, name=name)
        before, after = map(self._checked_shape, (event_shape_in, event_shape_out))
        self._shapes = {"forward": (before, after), "inverse": (after, before)}

    def _checked_shape(self, given: Any) -> Any:
        shape = convert_to_tensor(given, preferred_dtype=dtypes.int32)
        if not shape.dtype.is_integer:
            raise TypeError(f"An event's shape must hold integers, not {shape.dtype.name}.")
        if (shape.shape.rank or 0) > 1:
            raise ValueError(f"An event's shape must be a vector, not {shape}.")
        shape = arrays.reshape(maths.to_int32(shape), [-1])
        message = "An event's shape may hold one -1, and no other negative size."
        if (known := constant_value(shape)) is not None and np.minimum(known, 0).sum() < -1:
            raise ValueError(message)
        return self._required(shape, maths.reduce_sum(maths.minimum(shape, 0)) >= -1, message)

    def _rank_after(self, way: str, rank: Any) -> Any:
        old, new = (arrays.size(x) if x.shape[0].value is None else x.shape[0].value for x in self._shapes[way])
        return rank if isinstance(rank, int) and isinstance(old, int) and rank < old else rank + new - old

    def _static(self, way: str, shape: TensorShape) -> TensorShape:
        old, new = map(constant_shape, self._shapes[way])
        if shape.sizes is None or old.rank is None or new.sizes is None:
            return TensorShape(None)
        cut = max(len(shape.sizes) - old.rank, 0)
        count, sizes = shape[cut:].merge_with(old).num_elements(), list(new.sizes)
        if count and sizes.count(None) == 1:
            sizes[sizes.index(None)] = count // max(math.prod(size for size in sizes if size is not None), 1)
        return shape[:cut].concatenate(sizes)

    def _dynamic(self, way: str, shape: Any) -> Any:
        old, new = self._shapes[way]
        cut = arrays.size(shape) - arrays.size(old)
        event = shape[cut:]
        event = self._required(event, maths.equal(event, old) | (old < 0), "The input's event has another shape.")
        rest = maths.reduce_prod(event) // maths.maximum(abs(maths.reduce_prod(new)), 1)
        return arrays.concat([shape[:cut], arrays.where_v2(new < 0, rest, new)], 0)

    def _reshaped(self, method: str, shape: Any) -> Any:
        return (self._dynamic if method.endswith("tensor") else self._static)(method.partition("_")[0], shape)

    def _moved(self, way: str, x: Any) -> Any:
        known = self._static(way, x.shape)
        result = arrays.reshape(x, self._dynamic(way, arrays.shape(x)))
        result.set_shape(known)
        return result

    def _forward(self, x: Any) -> Any:
        return self._moved("forward", x)

    def _inverse(self, y: Any) -> Any:
        return self._moved("inverse", y)


class Ordered(Bijector):
    """Maps an ascending vector to its first number and the logarithms of its steps."""

    def __init__(self, validate_args: bool = False, name: str = "ordered") -> None:
        super().__init__(None, False, validate_args, None, 1, name=name)

    def _forward(self, x: Any) -> Any:
        steps = x[..., 1:] - x[..., :-1]
        steps = self._required(steps, steps > 0, "Forward transformation input must be strictly increasing.")
        return arrays.concat([x[..., :1], maths.log(steps)], -1)

    def _inverse(self, y: Any) -> Any:
        return maths.cumsum(arrays.concat([y[..., :1], maths.exp(y[..., 1:])], -1), -1)

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return maths.reduce_sum(y[..., 1:], -1)


def _with_zero(x: Any) -> Any:
    return arrays.concat([x, arrays.zeros_like(maths.reduce_sum(x, -1, True))], -1)


class SoftmaxCentered(Bijector):
    """The softmax of a vector with a zero appended."""

    def __init__(self, validate_args: bool = False, name: str = "softmax_centered") -> None:
        super().__init__(None, False, validate_args, None, 1, name=name)

    def _reshaped(self, method: str, shape: Any) -> Any:
        step, message = 1 if method.startswith("forward") else -1, "A point of the simplex needs at least two parts."
        if method.endswith("tensor"):
            return arrays.concat([shape[:-1], self._required(shape[-1:] + step, shape[-1] + step > 0, message)], 0)
        if not shape.rank or shape[-1].value is None:
            return shape
        if shape[-1].value + step < 1:
            raise ValueError(message)
        return shape[:-1].concatenate([shape[-1].value + step])

    def _forward(self, x: Any) -> Any:
        return softmax(_with_zero(x))

    def _inverse(self, y: Any) -> Any:
        return maths.log(y[..., :-1]) - maths.log(y[..., -1:])

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return maths.reduce_sum(log_softmax(_with_zero(x)), -1)

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return -maths.reduce_sum(maths.log(y), -1)
