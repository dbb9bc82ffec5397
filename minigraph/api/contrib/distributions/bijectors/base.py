"""What all bijectors share."""

from __future__ import annotations

import re
from typing import Any

from minigraph.framework import Tensor, TensorShape, convert_to_tensor, dtypes, get_default_graph, is_tensor, name_scope
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_value
from minigraph.ops.debugging.requiring import required

OTHER_WAY = {"forward": "inverse", "inverse": "forward"}


def _frozen(conditions: Any) -> Any:
    """A key that tells keyword arguments apart."""
    if isinstance(conditions, dict):
        return tuple((key, _frozen(value)) for key, value in sorted(conditions.items()))
    return tuple(map(_frozen, conditions)) if isinstance(conditions, list | tuple) else id(conditions)


class Bijector:
    """A subclass defines `_forward`, `_inverse`, and `_forward_log_det_jacobian` or `_inverse_log_det_jacobian`.

    One that changes shapes also defines `_forward_event_shape`, `_forward_event_shape_tensor` and their inverses.
    """

    _is_injective = True
    """If not, `_inverse` and its determinant give a tuple, with an entry for each source of a point."""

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
        if not ranks:
            raise ValueError("A bijector needs forward_min_event_ndims or inverse_min_event_ndims.")
        if not all(isinstance(rank, int) for rank in ranks):
            raise TypeError(f"The least event ranks must be integers, not {ranks}.")
        if min(ranks) < 0:
            raise ValueError(f"The least event ranks must not be negative: {ranks}.")
        self._graph_parents = list(graph_parents or [])
        if not all(map(is_tensor, self._graph_parents)):
            raise ValueError(f"graph_parents must be tensors: {graph_parents}")
        self._forward_min_event_ndims, self._inverse_min_event_ndims = ranks[0], ranks[-1]
        self._is_constant_jacobian, self._validate_args, self._dtype = is_constant_jacobian, validate_args, dtype
        self._name = name or re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", type(self).__name__.lstrip("_")).lower()
        self._known: dict[Any, tuple[Any, Any]] = {}

    forward_min_event_ndims = property(lambda self: self._forward_min_event_ndims)
    inverse_min_event_ndims = property(lambda self: self._inverse_min_event_ndims)
    graph_parents = property(lambda self: self._graph_parents)
    is_constant_jacobian = property(lambda self: self._is_constant_jacobian)
    validate_args = property(lambda self: self._validate_args)
    dtype = property(lambda self: self._dtype)
    name = property(lambda self: self._name)

    def _name_scope(self, name: str | None = None, values: Any = None) -> Any:
        return name_scope(f"{self.name}/{name}" if name else self.name)

    def _required(self, x: Any, condition: Any, message: str = "") -> Any:
        message = message or f"The argument is outside the range of {self.name}."
        return required(x, condition, message) if self.validate_args else x

    def _point(self, x: Any) -> Tensor:
        point = convert_to_tensor(x, preferred_dtype=self.dtype)
        if self.dtype is not None and point.dtype.base_dtype != dtypes.as_dtype(self.dtype).base_dtype:
            raise TypeError(f"{self.name} takes {dtypes.as_dtype(self.dtype).name}, not {point.dtype.name}.")
        return point

    def _mapped(self, way: str, point: Any, conditions: dict[str, Any]) -> Any:
        """Remembers each result and its source.

        So the way back is exact even where the function saturates, and a layer within is applied only once.
        """
        if not hasattr(self, f"_{way}"):
            raise NotImplementedError(f"{way} is not implemented: {type(self).__name__}")
        point, function = self._point(point), getattr(self, f"_{way}")
        if point.is_eager or not self._is_injective:
            return function(point, **conditions)
        # What a branch or a loop computes does not exist outside it. The source of a point exists wherever it does.
        there, back = (way, point, _frozen(conditions)), OTHER_WAY[way]
        here = (*there, get_default_graph().current_region)
        if found := self._known.get(there) or self._known.get(here):
            return found[0]
        result = convert_to_tensor(function(point, **conditions))
        # Holding on to the conditions keeps their ids from being used again.
        self._known[here], self._known[back, result, there[2]] = (result, conditions), (point, conditions)
        return result

    def _rank_after(self, way: str, rank: Any) -> Any:
        change = self.inverse_min_event_ndims - self.forward_min_event_ndims
        return rank + change if way == "forward" else rank - change

    def _event_log_det(self, way: str, point: Tensor, event_ndims: Any, conditions: dict[str, Any]) -> Any:
        own, other = (getattr(self, f"_{each}_log_det_jacobian", None) for each in (way, OTHER_WAY[way]))
        if own:
            terms = own(point, **conditions)
        elif other:
            terms = -other(self._mapped(way, point, conditions), **conditions)
        else:
            raise NotImplementedError(f"{way}_log_det_jacobian is not implemented: {type(self).__name__}")
        least = getattr(self, f"{way}_min_event_ndims")

        def summed(terms: Any) -> Any:
            terms = convert_to_tensor(terms, preferred_dtype=point.dtype.base_dtype)
            if isinstance(event_ndims, int) and event_ndims == least:
                return terms
            rank = arrays.rank(point)
            ones = arrays.ones(arrays.shape(point)[rank - event_ndims : rank - least], terms.dtype)
            return maths.reduce_sum(terms * ones, maths.range(least - event_ndims, 0))

        return summed(terms) if self._is_injective else tuple(map(summed, terms))

    def _checked_log_det(self, way: str, point: Any, event_ndims: Any, name: str, conditions: dict[str, Any]) -> Any:
        if way == "forward" and not self._is_injective:
            raise NotImplementedError("forward_log_det_jacobian is not defined where the bijector is not injective.")
        with self._name_scope(name):
            least = getattr(self, f"{way}_min_event_ndims")
            if not isinstance(event_ndims, int):
                event_ndims = convert_to_tensor(event_ndims)
                if not event_ndims.dtype.is_integer or event_ndims.shape.rank:
                    raise ValueError(f"event_ndims must be one integer, not {event_ndims}.")
                known = constant_value(event_ndims)
                event_ndims = maths.to_int32(event_ndims) if known is None else int(known)
            if not isinstance(event_ndims, int):
                event_ndims = self._required(event_ndims, event_ndims >= least, "event_ndims is too small.")
            elif event_ndims < least:
                raise ValueError(
                    f"event_ndims ({event_ndims}) must be larger than min_event_ndims ({least}), or equal."
                )
            return self._event_log_det(way, self._point(point), event_ndims, conditions)

    def forward(self, x: Any, name: str = "forward", **condition_kwargs: Any) -> Any:
        with self._name_scope(name):
            return self._mapped("forward", x, condition_kwargs)

    def inverse(self, y: Any, name: str = "inverse", **condition_kwargs: Any) -> Any:
        with self._name_scope(name):
            return self._mapped("inverse", y, condition_kwargs)

    def forward_log_det_jacobian(
        self, x: Any, event_ndims: Any, name: str = "forward_log_det_jacobian", **condition_kwargs: Any
    ) -> Any:
        """The logarithm of the factor by which `forward` stretches the volume of each event."""
        return self._checked_log_det("forward", x, event_ndims, name, condition_kwargs)

    def inverse_log_det_jacobian(
        self, y: Any, event_ndims: Any, name: str = "inverse_log_det_jacobian", **condition_kwargs: Any
    ) -> Any:
        """The same for `inverse`."""
        return self._checked_log_det("inverse", y, event_ndims, name, condition_kwargs)

    def _reshaped(self, method: str, shape: Any) -> Any:
        """What one of the four methods below makes of a shape."""
        return getattr(self, f"_{method}")(shape) if hasattr(self, f"_{method}") else shape

    def forward_event_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(self._reshaped("forward_event_shape", TensorShape(input_shape)))

    def inverse_event_shape(self, output_shape: Any) -> TensorShape:
        return TensorShape(self._reshaped("inverse_event_shape", TensorShape(output_shape)))

    def forward_event_shape_tensor(self, input_shape: Any, name: str = "forward_event_shape_tensor") -> Any:
        with self._name_scope(name):
            return self._reshaped("forward_event_shape_tensor", convert_to_tensor(input_shape, dtypes.int32))

    def inverse_event_shape_tensor(self, output_shape: Any, name: str = "inverse_event_shape_tensor") -> Any:
        with self._name_scope(name):
            return self._reshaped("inverse_event_shape_tensor", convert_to_tensor(output_shape, dtypes.int32))


class ConditionalBijector(Bijector):
    """A bijector whose private methods take the keyword arguments that the public ones are given."""


class VolumePreserving(Bijector):
    def _inverse_log_det_jacobian(self, y: Any) -> Any:
        return arrays.zeros([], y.dtype.base_dtype)

    _forward_log_det_jacobian = _inverse_log_det_jacobian


def parameters_of(*given: Any) -> list[Any]:
    """Tensors of one type. None stays None."""
    common = next((x.dtype.base_dtype for x in given if is_tensor(x)), None)
    tensors = [None if x is None else convert_to_tensor(x, preferred_dtype=common) for x in given]
    if len({x.dtype.base_dtype for x in tensors if x is not None}) > 1:
        raise TypeError(f"The parameters must have one type: {tensors}")
    return tensors
