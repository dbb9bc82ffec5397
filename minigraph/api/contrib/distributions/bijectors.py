"""Invertible functions, which turn one distribution into another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.framework import convert_to_tensor, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.debugging.requiring import required
from minigraph.ops.nn.activations import softplus

__all__ = ["AffineScalar", "Bijector", "Chain", "Exp", "Identity", "Invert", "Sigmoid", "Softplus"]


class Bijector:
    """A subclass defines `_forward`, `_inverse`, and `_forward_log_det_jacobian` or `_inverse_log_det_jacobian`."""

    def __init__(
        self,
        graph_parents: Any = None,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        dtype: Any = None,
        forward_min_event_ndims: int | None = None,
        inverse_min_event_ndims: int | None = None,
        name: str | None = None,
    ) -> None:
        ranks = [rank for rank in (forward_min_event_ndims, inverse_min_event_ndims) if rank is not None]
        if not ranks or ranks[0] != ranks[-1]:
            raise ValueError("A bijector needs its least event rank, which must be the same in both directions.")
        self.forward_min_event_ndims = self.inverse_min_event_ndims = ranks[0]
        self.graph_parents, self.is_constant_jacobian = graph_parents or [], is_constant_jacobian
        self.validate_args, self.dtype, self.name = validate_args, dtype, name or type(self).__name__.lower()
        self._sources: dict[Any, Any] = {}
        """What `forward` made each result from: the exact inverse, even where the function saturates."""

    def _forward(self, x: Any) -> Any:
        raise NotImplementedError(f"forward is not implemented: {type(self).__name__}")

    def _inverse(self, y: Any) -> Any:
        raise NotImplementedError(f"inverse is not implemented: {type(self).__name__}")

    def forward(self, x: Any, name: str = "forward") -> Any:
        with name_scope(f"{self.name}/{name}"):
            x = convert_to_tensor(x)
            y = self._forward(x)
            if not y.is_eager:
                self._sources[y] = x
            return y

    def inverse(self, y: Any, name: str = "inverse") -> Any:
        with name_scope(f"{self.name}/{name}"):
            y = convert_to_tensor(y)
            return self._inverse(y) if y.is_eager or y not in self._sources else self._sources[y]

    def _log_det(self, way: str, other_way: str, point: Any, event_ndims: int) -> Any:
        point, least = convert_to_tensor(point), self.forward_min_event_ndims
        if event_ndims < least:
            raise ValueError(f"event_ndims ({event_ndims}) must not be below the bijector's own ({least}).")
        own = getattr(self, f"_{way}_log_det_jacobian", None)
        terms = own(point) if own else -getattr(self, f"_{other_way}_log_det_jacobian")(getattr(self, way)(point))
        if event_ndims == least:
            return terms
        ones = arrays.ones(arrays.shape(point)[-event_ndims : -least or None], point.dtype)
        return maths.reduce_sum(terms * ones, list(range(least - event_ndims, 0)))

    def forward_log_det_jacobian(self, x: Any, event_ndims: int, name: str = "forward_log_det_jacobian") -> Any:
        """The logarithm of the factor by which `forward` stretches the volume of each event."""
        with name_scope(f"{self.name}/{name}"):
            return self._log_det("forward", "inverse", x, event_ndims)

    def inverse_log_det_jacobian(self, y: Any, event_ndims: int, name: str = "inverse_log_det_jacobian") -> Any:
        """The same for `inverse`."""
        with name_scope(f"{self.name}/{name}"):
            return self._log_det("inverse", "forward", y, event_ndims)


class _Elementwise(Bijector):
    def __init__(self, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(validate_args=validate_args, forward_min_event_ndims=0, name=name)

    def _valid(self, x: Any, condition: Any) -> Any:
        return required(x, condition, f"The argument is outside the range of {self.name}.") if self.validate_args else x


class AffineScalar(_Elementwise):
    """`scale * x + shift`."""

    def __init__(
        self, shift: Any = None, scale: Any = None, validate_args: bool = False, name: str | None = None
    ) -> None:
        super().__init__(validate_args, name)
        self.shift, self.scale, self.is_constant_jacobian = shift, scale, True
        self._shift, self._scale = 0 if shift is None else shift, 1 if scale is None else scale

    def _factor(self, like: Any) -> Any:
        scale = convert_to_tensor(self._scale, like.dtype)
        return self._valid(scale, maths.not_equal(scale, 0))

    def _forward(self, x: Any) -> Any:
        return x * self._factor(x) + self._shift

    def _inverse(self, y: Any) -> Any:
        return (y - self._shift) / self._factor(y)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return maths.log(abs(self._factor(x)))


class Identity(AffineScalar):
    """Changes nothing."""

    def __init__(self, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(None, None, validate_args, name)


class Exp(_Elementwise):
    """The exponential."""

    def _forward(self, x: Any) -> Any:
        return maths.exp(x)

    def _inverse(self, y: Any) -> Any:
        return maths.log(self._valid(y, y > 0))

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return x


class Sigmoid(_Elementwise):
    """The logistic function."""

    def _forward(self, x: Any) -> Any:
        return maths.sigmoid(x)

    def _inverse(self, y: Any) -> Any:
        return maths.log(self._valid(y, (y > 0) & (y < 1))) - maths.log1p(-y)

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -softplus(x) - softplus(-x)


class Softplus(_Elementwise):
    """`hinge_softness * softplus(x / hinge_softness)`."""

    def __init__(self, hinge_softness: Any = None, validate_args: bool = False, name: str | None = None) -> None:
        super().__init__(validate_args, name)
        self.hinge_softness, self._width = hinge_softness, 1 if hinge_softness is None else hinge_softness

    def _forward(self, x: Any) -> Any:
        return softplus(x / self._width) * self._width

    def _inverse(self, y: Any) -> Any:
        return self._valid(y, y / self._width > 0) + maths.log(-maths.expm1(-y / self._width)) * self._width

    def _forward_log_det_jacobian(self, x: Any) -> Any:
        return -softplus(-x / self._width)


class Invert(Bijector):
    """A bijector, the other way round."""

    def __init__(self, bijector: Bijector, validate_args: bool = False, name: str | None = None) -> None:
        rank, self.bijector = bijector.inverse_min_event_ndims, bijector
        super().__init__(None, bijector.is_constant_jacobian, validate_args, bijector.dtype, rank, name=name)

    def _forward(self, x: Any) -> Any:
        return self.bijector.inverse(x)

    def _inverse(self, y: Any) -> Any:
        return self.bijector.forward(y)

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return self.bijector.forward_log_det_jacobian(y, self.inverse_min_event_ndims)


class Chain(Bijector):
    """Bijectors one after another, the last first."""

    def __init__(
        self, bijectors: Sequence[Bijector] | None = None, validate_args: bool = False, name: str | None = None
    ) -> None:
        self.bijectors = list(bijectors or [])
        rank = max((each.forward_min_event_ndims for each in self.bijectors), default=0)
        super().__init__(
            None, all(x.is_constant_jacobian for x in self.bijectors), validate_args, None, rank, name=name
        )

    def _forward(self, x: Any) -> Any:
        for each in reversed(self.bijectors):
            x = each.forward(x)
        return x

    def _inverse(self, y: Any) -> Any:
        for each in self.bijectors:
            y = each.inverse(y)
        return y

    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        total = arrays.zeros([], y.dtype)
        for each in self.bijectors:
            total, y = total + each.inverse_log_det_jacobian(y, self.inverse_min_event_ndims), each.inverse(y)
        return total
