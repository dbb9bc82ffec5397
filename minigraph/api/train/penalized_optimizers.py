"""The optimizers that apply L1 and L2 penalties themselves, and so can make weights exactly zero."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.train.optimizer import Optimizer, require_positive
from minigraph.framework import Tensor, colocate_with
from minigraph.ops import basic
from minigraph.ops.training import rules


class _Penalized:
    """A second base, so that `Optimizer` stays the first."""

    _setting: Callable[[Any, str], Tensor]
    _learning_rate: Any
    _l1_regularization_strength: Any
    _l2_regularization_strength: Any
    _learning_rate_tensor: Any = None
    _l1_regularization_strength_tensor: Any = None
    _l2_regularization_strength_tensor: Any = None

    def _prepare_penalties(self) -> None:
        l1, l2 = self._l1_regularization_strength, self._l2_regularization_strength
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
        self._l1_regularization_strength_tensor = self._setting(l1, "l1_regularization_strength")
        self._l2_regularization_strength_tensor = self._setting(l2, "l2_regularization_strength")

    def _rate_and_strengths(self) -> list[Tensor]:
        return [
            self._learning_rate_tensor,
            self._l1_regularization_strength_tensor,
            self._l2_regularization_strength_tensor,
        ]


class ProximalGradientDescentOptimizer(Optimizer, _Penalized):
    """Follows each step of gradient descent with the proximal step of the penalties."""

    def __init__(
        self,
        learning_rate: Any,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength

    def _prepare(self) -> None:
        self._prepare_penalties()

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        return self._add_update(rules.proximal_gradient_descent, var, [], grad, indices, self._rate_and_strengths())


class ProximalAdagradOptimizer(Optimizer, _Penalized):
    """Follows each step of Adagrad with the proximal step of the penalties. Its slot is `accumulator`."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        require_positive("initial_accumulator_value", initial_accumulator_value)
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._initial_accumulator_value = initial_accumulator_value
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            self._filled_slot(var, self._initial_accumulator_value, "accumulator", self._name)

    def _prepare(self) -> None:
        self._prepare_penalties()

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        return self._add_update(rules.proximal_adagrad, var, ["accumulator"], grad, indices, self._rate_and_strengths())


class AdagradDAOptimizer(Optimizer, _Penalized):
    """Adagrad with dual averaging, for sparse linear models. `global_step` must be int64.

    Its slots are `gradient_accumulator` and `gradient_squared_accumulator`.
    """

    def __init__(
        self,
        learning_rate: Any,
        global_step: Any,
        initial_gradient_squared_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "AdagradDA",
    ) -> None:
        require_positive("initial_gradient_squared_accumulator_value", initial_gradient_squared_accumulator_value)
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._global_step = global_step
        self._initial_gradient_squared_accumulator_value = initial_gradient_squared_accumulator_value
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength
        self._global_step_on_worker: Any = None

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        start = self._initial_gradient_squared_accumulator_value
        for var in var_list:
            self._zeros_slot(var, "gradient_accumulator", self._name)
            self._filled_slot(var, start, "gradient_squared_accumulator", self._name)

    def _prepare(self) -> None:
        self._prepare_penalties()
        with colocate_with(self._learning_rate_tensor):
            self._global_step_on_worker = basic.identity(self._global_step) + 1

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        settings = self._rate_and_strengths()
        slot_names = ["gradient_accumulator", "gradient_squared_accumulator"]
        return self._add_update(
            rules.adagrad_da, var, slot_names, grad, indices, settings, global_step=self._global_step_on_worker
        )


class FtrlOptimizer(Optimizer, _Penalized):
    """Follow-the-regularized-leader. Its slots are `accum` and `linear`.

    The shrinkage is an L2 penalty on the loss, which for a sparse gradient acts only on the rows that it has.
    """

    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
    ) -> None:
        super().__init__(use_locking, name)
        for what, value in [
            ("initial_accumulator_value", initial_accumulator_value),
            ("l1_regularization_strength", l1_regularization_strength),
            ("l2_regularization_strength", l2_regularization_strength),
            ("l2_shrinkage_regularization_strength", l2_shrinkage_regularization_strength),
        ]:
            if value < 0:
                raise ValueError(f"{what} {value} needs to be positive or zero")
        if learning_rate_power > 0:
            raise ValueError(f"learning_rate_power {learning_rate_power} needs to be negative or zero")
        self._learning_rate = learning_rate
        self._learning_rate_power = learning_rate_power
        self._initial_accumulator_value = initial_accumulator_value
        self._l1_regularization_strength = l1_regularization_strength
        self._l2_regularization_strength = l2_regularization_strength
        self._l2_shrinkage_regularization_strength = l2_shrinkage_regularization_strength
        self._accum_name = accum_name
        self._linear_name = linear_name
        self._learning_rate_power_tensor: Any = None
        self._l2_shrinkage_regularization_strength_tensor: Any = None

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            self._filled_slot(var, self._initial_accumulator_value, "accum", self._accum_name or self._name)
            self._zeros_slot(var, "linear", self._linear_name or self._name)

    def _prepare(self) -> None:
        self._prepare_penalties()
        self._l2_shrinkage_regularization_strength_tensor = self._setting(
            self._l2_shrinkage_regularization_strength, "l2_shrinkage_regularization_strength"
        )
        self._learning_rate_power_tensor = self._setting(self._learning_rate_power, "learning_rate_power")

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        rule, settings = rules.ftrl, self._rate_and_strengths()
        if self._l2_shrinkage_regularization_strength > 0:
            rule, settings = rules.ftrl_v2, [*settings, self._l2_shrinkage_regularization_strength_tensor]
        settings.append(self._learning_rate_power_tensor)
        return self._add_update(rule, var, ["accum", "linear"], grad, indices, settings)
