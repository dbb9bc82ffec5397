"""What the built-in optimizers share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.api.train.optimizer import Optimizer
from minigraph.framework import IndexedSlices, Tensor, convert_to_tensor
from minigraph.ops import maths
from minigraph.ops.training.updates import Update


class RuleOptimizer(Optimizer):
    """An optimizer whose four kinds of update are one call."""

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        raise NotImplementedError

    def _apply_dense(self, grad: Tensor, var: Any) -> Any:
        return self._apply_rule(var, grad, None).op

    def _resource_apply_dense(self, grad: Tensor, var: Any) -> Any:
        return self._apply_rule(var, grad, None)

    def _apply_sparse(self, grad: IndexedSlices, var: Any) -> Any:
        return self._apply_rule(var, grad.values, grad.indices)

    def _resource_apply_sparse(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        return self._apply_rule(var, grad, indices)

    def _setting(self, value: Any, name: str) -> Tensor:
        return convert_to_tensor(self._call_if_callable(value), name=name)

    def _add_update(
        self,
        rule: Update,
        var: Any,
        slot_names: Sequence[str],
        grad: Tensor,
        indices: Tensor | None,
        settings: Sequence[Any],
        **arguments: Any,
    ) -> Any:
        storage = [each.storage for each in (var, *(self.get_slot(var, name) for name in slot_names))]
        return rule(storage, grad, indices, *cast_like(var, *settings), use_locking=self._use_locking, **arguments)


def cast_like(var: Any, *settings: Any) -> list[Tensor]:
    return [maths.cast(setting, var.dtype.base_dtype) for setting in settings]


def require_positive(name: str, value: float) -> None:
    if value <= 0:
        raise ValueError(f"{name} must be positive: {value}")


class AccumulatingOptimizer(RuleOptimizer):
    """What the two forms of Adagrad share."""

    def __init__(self, learning_rate: Any, initial_accumulator_value: float, use_locking: bool, name: str) -> None:
        require_positive("initial_accumulator_value", initial_accumulator_value)
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._initial_accumulator_value = initial_accumulator_value
        self._learning_rate_tensor: Any = None

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            self._filled_slot(var, self._initial_accumulator_value, "accumulator", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
