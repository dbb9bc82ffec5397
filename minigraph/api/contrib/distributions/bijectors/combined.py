"""Bijectors made of other bijectors, or of plain functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.contrib.distributions.bijectors.base import OTHER_WAY, Bijector
from minigraph.framework import Tensor
from minigraph.ops import arrays

_Function = Callable[..., Any] | None


def _require_injective(bijector: Bijector) -> None:
    if not bijector._is_injective:
        raise NotImplementedError(f"{bijector.name} is not injective, so it can be neither inverted nor chained.")


class Invert(Bijector):
    """A bijector, the other way round."""

    def __init__(self, bijector: Bijector, validate_args: bool = False, name: str | None = None) -> None:
        _require_injective(bijector)
        self.bijector, ranks = bijector, (bijector.inverse_min_event_ndims, bijector.forward_min_event_ndims)
        name = name or f"invert_{bijector.name}"
        super().__init__(
            bijector.graph_parents, bijector.is_constant_jacobian, validate_args, bijector.dtype, *ranks, name
        )

    def _mapped(self, way: str, point: Any, conditions: dict[str, Any]) -> Any:
        return getattr(self.bijector, OTHER_WAY[way])(point, **conditions)

    def _rank_after(self, way: str, rank: Any) -> Any:
        return self.bijector._rank_after(OTHER_WAY[way], rank)

    def _event_log_det(self, way: str, point: Tensor, event_ndims: Any, conditions: dict[str, Any]) -> Any:
        return getattr(self.bijector, f"{OTHER_WAY[way]}_log_det_jacobian")(point, event_ndims, **conditions)

    def _reshaped(self, method: str, shape: Any) -> Any:
        way, _, rest = method.partition("_")
        return getattr(self.bijector, f"{OTHER_WAY[way]}_{rest}")(shape)


class Chain(Bijector):
    """Bijectors one after another, the last first. A keyword argument holds those for the bijector of its name."""

    def __init__(
        self, bijectors: Sequence[Bijector] | None = None, validate_args: bool = False, name: str | None = None
    ) -> None:
        self.bijectors = list(bijectors or [])
        least = growth = 0
        for each in self._in_order("forward"):
            _require_injective(each)
            least = max(least, each.forward_min_event_ndims - growth)
            growth += each.inverse_min_event_ndims - each.forward_min_event_ndims
        types = {each.dtype for each in self.bijectors} - {None}
        if len(types) > 1:
            raise ValueError(f"The bijectors have incompatible dtypes: {types}")
        parents = [x for each in self.bijectors for x in each.graph_parents]
        is_constant = all(each.is_constant_jacobian for each in self.bijectors)
        name = name or (
            "_of_".join(["chain", *(each.name for each in self.bijectors)]) if self.bijectors else "identity"
        )
        super().__init__(parents, is_constant, validate_args, next(iter(types), None), least, least + growth, name)

    def _in_order(self, way: str) -> list[Bijector]:
        return self.bijectors[::-1] if way == "forward" else self.bijectors

    def _mapped(self, way: str, point: Any, conditions: dict[str, Any]) -> Any:
        point = self._point(point)
        for each in self._in_order(way):
            point = getattr(each, way)(point, **conditions.get(each.name, {}))
        return point

    def _rank_after(self, way: str, rank: Any) -> Any:
        for each in self._in_order(way):
            rank = each._rank_after(way, rank)
        return rank

    def _event_log_det(self, way: str, point: Tensor, event_ndims: Any, conditions: dict[str, Any]) -> Any:
        total = arrays.zeros([], point.dtype.base_dtype)
        for each in self._in_order(way):
            own = conditions.get(each.name, {})
            total += getattr(each, f"{way}_log_det_jacobian")(point, event_ndims, **own)
            point, event_ndims = getattr(each, way)(point, **own), each._rank_after(way, event_ndims)
        return total

    def _reshaped(self, method: str, shape: Any) -> Any:
        for each in self._in_order(method.partition("_")[0]):
            shape = getattr(each, method)(shape)
        return shape


class Inline(Bijector):
    """A bijector whose methods are the given functions."""

    def __init__(
        self,
        forward_fn: _Function = None,
        inverse_fn: _Function = None,
        inverse_log_det_jacobian_fn: _Function = None,
        forward_log_det_jacobian_fn: _Function = None,
        forward_event_shape_fn: _Function = None,
        forward_event_shape_tensor_fn: _Function = None,
        inverse_event_shape_fn: _Function = None,
        inverse_event_shape_tensor_fn: _Function = None,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        forward_min_event_ndims: int | None = None,
        inverse_min_event_ndims: int | None = None,
        name: str = "inline",
    ) -> None:
        ranks = forward_min_event_ndims, inverse_min_event_ndims
        super().__init__(None, is_constant_jacobian, validate_args, None, *ranks, name)
        methods = {
            "_forward": forward_fn,
            "_inverse": inverse_fn,
            "_forward_log_det_jacobian": forward_log_det_jacobian_fn,
            "_inverse_log_det_jacobian": inverse_log_det_jacobian_fn,
            "_forward_event_shape": forward_event_shape_fn,
            "_inverse_event_shape": inverse_event_shape_fn,
            "_forward_event_shape_tensor": forward_event_shape_tensor_fn,
            "_inverse_event_shape_tensor": inverse_event_shape_tensor_fn,
        }
        vars(self).update({method: function for method, function in methods.items() if function is not None})
