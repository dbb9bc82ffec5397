"""Multiplying the loss, so that small float16 gradients do not round to zero."""

from __future__ import annotations

import abc
from collections.abc import Iterable
from typing import Any

from minigraph.api.train.optimizer import Optimizer
from minigraph.framework import (
    IndexedSlices,
    Tensor,
    control_dependencies,
    convert_to_tensor,
    dtypes,
    get_default_graph,
    init_scope,
    nest,
)
from minigraph.ops import arrays, basic, control, maths, state
from minigraph.ops.state.tracking import Trackable


class LossScale(Trackable, abc.ABC):
    """Calling it gives the factor as a float32 scalar."""

    @abc.abstractmethod
    def __call__(self) -> Any: ...

    @abc.abstractmethod
    def update(self, grads: Any) -> tuple[Any, Any]:
        """The op that adapts the factor to these unscaled gradients, and whether they should be applied."""

    @abc.abstractmethod
    def get_config(self) -> dict[str, Any]:
        """The arguments of the constructor."""

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> LossScale:
        """Undoes `get_config`."""
        return cls(**config)


class FixedLossScale(LossScale):
    """A factor that never changes. All gradients are applied."""

    def __init__(self, loss_scale_value: float) -> None:
        if not isinstance(loss_scale_value, int | float) or loss_scale_value < 1:
            raise ValueError(f"loss_scale_value must be a Python number of at least 1, not {loss_scale_value!r}.")
        self._value = float(loss_scale_value)

    def __call__(self) -> Tensor:
        return convert_to_tensor(self._value)

    def update(self, grads: Any) -> tuple[Any, Any]:
        return basic.no_op(), True

    def get_config(self) -> dict[str, Any]:
        return {"loss_scale_value": self._value}

    def __repr__(self) -> str:
        return f"FixedLossScale({self._value})"


def _values(grad: Any) -> Any:
    return grad.values if isinstance(grad, IndexedSlices) else grad


class DynamicLossScale(LossScale):
    """Grows by `multiplier` after `increment_period` steps with finite gradients, and shrinks by it at any other."""

    def __init__(
        self, initial_loss_scale: float = 2**15, increment_period: int = 2000, multiplier: float = 2.0
    ) -> None:
        self.initial_loss_scale, self.multiplier = float(initial_loss_scale), float(multiplier)
        self.increment_period = int(increment_period)
        self._current_loss_scale = self._variable("current_loss_scale", self.initial_loss_scale, dtypes.float32)
        self._num_good_steps = self._variable("good_steps", 0, dtypes.int64)

    def _variable(self, name: str, value: float, dtype: Any) -> Any:
        with init_scope():
            return self._track_trackable(state.Variable(value, False, name=name, dtype=dtype, use_resource=True), name)

    def __call__(self) -> Tensor:
        return convert_to_tensor(self._current_loss_scale)

    def update(self, grads: Any) -> tuple[Any, Any]:
        checks = [maths.reduce_all(maths.is_finite(_values(grad))) for grad in nest.flatten(grads) if grad is not None]
        is_finite, scale, count = maths.reduce_all(checks), self(), self._num_good_steps + 1
        is_due, grown = count >= self.increment_period, scale * self.multiplier
        kept = arrays.where_v2(is_due & maths.is_finite(grown), grown, scale)
        updates = [
            self._current_loss_scale.assign(
                arrays.where_v2(is_finite, kept, maths.maximum(scale / self.multiplier, 1))
            ),
            self._num_good_steps.assign(arrays.where_v2(is_finite & ~is_due, count, 0)),
        ]
        return basic.group(updates), is_finite

    def get_config(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("initial_loss_scale", "increment_period", "multiplier")}


def _as_loss_scale(given: Any) -> LossScale:
    if isinstance(given, int | float):
        return FixedLossScale(given)
    if not isinstance(given, LossScale) and given != "dynamic":
        raise ValueError(f"A loss scale is a number, 'dynamic' or a LossScale, not {given!r}.")
    return given if isinstance(given, LossScale) else DynamicLossScale()


def _times(grad: Any, factor: Any) -> Any:
    scaled = _values(grad) * maths.cast(factor, grad.dtype)
    return IndexedSlices(scaled, grad.indices, grad.dense_shape) if isinstance(grad, IndexedSlices) else scaled


class MixedPrecisionLossScaleOptimizer(Optimizer):
    """`opt`, on the gradients of a scaled loss, scaled back. `loss_scale` may skip a step."""

    def __init__(self, opt: Optimizer, loss_scale: Any) -> None:
        if not isinstance(opt, Optimizer):
            raise ValueError(f'"opt" must be an instance of Optimizer, but got: {type(opt)}')
        super().__init__(opt._use_locking, opt.get_name())
        self._optimizer = self._track_trackable(opt, "base_optimizer")
        self._loss_scale = self._track_trackable(_as_loss_scale(loss_scale), "loss_scale")

    def compute_gradients(self, loss: Any, *args: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        def scaled() -> Any:
            return _times(self._call_if_callable(loss), self._loss_scale())

        pairs = self._optimizer.compute_gradients(scaled if callable(loss) else scaled(), *args, **kwargs)
        inverse = 1 / self._loss_scale()
        return [(None if grad is None else _times(grad, inverse), var) for grad, var in pairs]

    def _apply_once(self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any, name: str | None) -> Any:
        pairs = list(grads_and_vars)
        update, is_wanted = self._loss_scale.update([grad for grad, _ in pairs])

        def apply() -> Any:
            with control_dependencies([self._optimizer.apply_gradients(pairs, global_step, name)]):
                return basic.no_op() if get_default_graph().executes_eagerly else convert_to_tensor(True)

        if isinstance(is_wanted, bool) or get_default_graph().executes_eagerly:
            return basic.group(apply(), update) if is_wanted else update
        return basic.group(control.cond(is_wanted, apply, lambda: convert_to_tensor(False)), update)

    def variables(self) -> list[Any]:
        return [*self._optimizer.variables(), *self._loss_scale._tracked_children().values()]


def enable_mixed_precision_graph_rewrite(opt: Optimizer, loss_scale: Any = "dynamic") -> Optimizer:
    """Wraps `opt` for loss scaling. As in TensorFlow, no op on a CPU changes its type."""
    if isinstance(opt, MixedPrecisionLossScaleOptimizer):
        raise ValueError('"opt" must not already be a MixedPrecisionLossScaleOptimizer.')
    return MixedPrecisionLossScaleOptimizer(opt, loss_scale)


def disable_mixed_precision_graph_rewrite() -> None:
    """There is nothing to undo: optimizers that were wrapped keep scaling their loss."""
