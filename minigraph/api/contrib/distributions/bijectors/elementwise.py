"""Bijectors that map each number on its own."""

from __future__ import annotations

import math
from typing import Any

from minigraph.api.contrib.distributions.bijectors.base import Bijector, parameters_of
from minigraph.api.contrib.distributions.functions import softplus_inverse
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_value
from minigraph.ops.nn.activations import softplus


class _Elementwise(Bijector):
    def __init__(self, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(validate_args=validate_args, forward_min_event_ndims=0, name=name)

    def _positive(self, x: Any) -> Any:
        return self._required(x, x > 0, f"The parameters of {self.name} must be positive.")

    def _fraction(self, x: Any) -> Any:
        return self._required(x, (x >= 0) & (x <= 1))


class AffineScalar(_Elementwise):
    """`scale * x + shift`."""

    def __init__(
        self, shift: Any = None, scale: Any = None, validate_args: bool = False, name: str | None = None
    ) -> None:
        super().__init__(validate_args, name)
        self.shift, self.scale, self._is_constant_jacobian = shift, scale, True

    def _factor(self, like: Any) -> Any:
        scale = convert_to_tensor(1 if self.scale is None else self.scale, like.dtype.base_dtype)
        return self._required(scale, maths.not_equal(scale, 0), "The scale must not be zero.")

    def _forward(self, x: Any) -> Any:
        return x * self._factor(x) + (0 if self.shift is None else self.shift)

    def _inverse(self, y: Any) -> Any:
        return (y if self.shift is None else y - self.shift) / self._factor(y)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return maths.log(abs(self._factor(x)))


class Identity(AffineScalar):
    """Changes nothing."""

    def __init__(self, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(None, None, validate_args, name)

    def _forward(self, x: Any) -> Any:
        return x

    def _inverse(self, y: Any) -> Any:
        return y


class AbsoluteValue(_Elementwise):
    """`abs(x)`. The inverse is the pair `(-y, y)`."""

    _is_injective = False

    def _forward(self, x: Any) -> Any:
        return abs(x)

    def _inverse(self, y: Any) -> Any:
        y = self._required(y, y >= 0)
        return -y, y

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return (self._required(arrays.zeros([], y.dtype.base_dtype), y >= 0),) * 2


class PowerTransform(_Elementwise):
    """`(1 + x * power) ** (1 / power)`, which is `exp(x)` at the power 0."""

    def __init__(self, power: Any = 0.0, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(validate_args, name)
        known = constant_value(convert_to_tensor(power)) if not isinstance(power, int | float) else power
        if known is None or known < 0:
            raise ValueError(f"`power` must be a constant that is not negative, not {power}.")
        self.power = float(known)

    def _exponent(self, x: Any) -> Any:
        return maths.log1p(self._required(x, x * self.power >= -1) * self.power) / self.power if self.power else x

    def _forward(self, x: Any) -> Any:
        return maths.exp(self._exponent(x))

    def _inverse(self, y: Any) -> Any:
        exponent = maths.log(self._required(y, y > 0))
        return maths.expm1(exponent * self.power) / self.power if self.power else exponent

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return (1 - self.power) * self._exponent(x)


class Exp(PowerTransform):
    """The exponential."""

    def __init__(self, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(0.0, validate_args, name)


class Square(_Elementwise):
    """The square of a positive number."""

    def _forward(self, x: Any) -> Any:
        return maths.square(self._required(x, x >= 0))

    def _inverse(self, y: Any) -> Any:
        return maths.sqrt(self._required(y, y >= 0))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return math.log(2) + maths.log(self._required(x, x >= 0))


class Sigmoid(_Elementwise):
    """The logistic function."""

    def _forward(self, x: Any) -> Any:
        return maths.sigmoid(x)

    def _inverse(self, y: Any) -> Any:
        return maths.log(self._required(y, (y > 0) & (y < 1))) - maths.log1p(-y)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -softplus(x) - softplus(-x)


class Softplus(_Elementwise):
    """`hinge_softness * softplus(x / hinge_softness)`."""

    def __init__(self, hinge_softness: Any = None, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(validate_args, name)
        self.hinge_softness = hinge_softness

    def _width(self, like: Any) -> Any:
        width = convert_to_tensor(1 if self.hinge_softness is None else self.hinge_softness, like.dtype.base_dtype)
        return self._required(width, maths.not_equal(width, 0), "hinge_softness must be non-zero")

    def _forward(self, x: Any) -> Any:
        return softplus(x / self._width(x)) * self._width(x)

    def _inverse(self, y: Any) -> Any:
        ratio = y / self._width(y)
        return softplus_inverse(self._required(ratio, ratio > 0)) * self._width(y)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -softplus(-x / self._width(x))


class Softsign(_Elementwise):
    """`x / (1 + abs(x))`."""

    def _forward(self, x: Any) -> Any:
        return x / (1 + abs(x))

    def _inverse(self, y: Any) -> Any:
        return self._required(y, abs(y) < 1) / (1 - abs(y))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -2 * maths.log1p(abs(x))


class Gumbel(_Elementwise):
    """The `cdf` of the Gumbel distribution: `exp(-exp((loc - x) / scale))`."""

    def __init__(self, loc: Any = 0.0, scale: Any = 1.0, validate_args: bool = False, name: str = "gumbel") -> None:
        super().__init__(validate_args, name)
        self.loc, scale = parameters_of(loc, scale)
        self.scale = self._positive(scale)

    def _forward(self, x: Any) -> Any:
        return maths.exp(-maths.exp((self.loc - x) / self.scale))

    def _inverse(self, y: Any) -> Any:
        return self.loc - self.scale * maths.log(-maths.log(self._fraction(y)))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        z = (self.loc - x) / self.scale
        return z - maths.exp(z) - maths.log(self.scale)


class Kumaraswamy(_Elementwise):
    """The quantile function of the Kumaraswamy distribution."""

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        name: str = "kumaraswamy",
    ) -> None:
        super().__init__(validate_args, name)
        if concentration1 is None or concentration0 is None:
            raise ValueError("Kumaraswamy needs both concentration1 and concentration0.")
        self.concentration1, self.concentration0 = map(self._positive, parameters_of(concentration1, concentration0))

    def _forward(self, x: Any) -> Any:
        return (-maths.expm1(maths.log1p(-self._fraction(x)) / self.concentration0)) ** (1 / self.concentration1)

    def _inverse(self, y: Any) -> Any:
        return -maths.expm1(self.concentration0 * maths.log1p(-(self._fraction(y) ** self.concentration1)))

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        a, b, y = self.concentration1, self.concentration0, self._fraction(y)
        return maths.log(a * b) + (a - 1) * maths.log(y) + (b - 1) * maths.log1p(-(y**a))


class SinhArcsinh(_Elementwise):
    """`sinh((asinh(x) + skewness) * tailweight)`, of Jones and Pewsey (2009)."""

    def __init__(
        self, skewness: Any = None, tailweight: Any = None, validate_args: bool = False, name: str = "SinhArcsinh"
    ) -> None:
        super().__init__(validate_args, name)
        skewness, tailweight = parameters_of(skewness, tailweight)
        dtype = next((x.dtype.base_dtype for x in (skewness, tailweight) if x is not None), "float32")
        self.skewness = arrays.zeros([], dtype) if skewness is None else skewness
        self.tailweight = arrays.ones([], dtype) if tailweight is None else self._positive(tailweight)

    def _forward(self, x: Any) -> Any:
        return maths.sinh((maths.asinh(x) + self.skewness) * self.tailweight)

    def _inverse(self, y: Any) -> Any:
        return maths.sinh(maths.asinh(y) / self.tailweight - self.skewness)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        def log_double_cosh(t: Any) -> Any:
            return abs(t) + softplus(-2 * abs(t))

        inner = maths.asinh(x)
        return (
            log_double_cosh((inner + self.skewness) * self.tailweight)
            - log_double_cosh(inner)
            + maths.log(self.tailweight)
        )
