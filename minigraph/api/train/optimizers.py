"""The optimizers. Their underscored fields have TensorFlow's names, because programs read them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.train.optimizer import Optimizer, cast_like, require_positive
from minigraph.framework import (
    Tensor,
    colocate_with,
    control_dependencies,
    get_default_graph,
)
from minigraph.ops import basic, maths, state
from minigraph.ops.training import rules


class GradientDescentOptimizer(Optimizer):
    """Steps against the gradient."""

    def __init__(self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent") -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._learning_rate_tensor: Any = None

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        if indices is None:
            return self._add_update(rules.gradient_descent, var, [], grad, None, [self._learning_rate_tensor])
        (rate,) = cast_like(var, self._learning_rate_tensor)
        return state.scatter_sub(var, indices, grad * rate, use_locking=self._use_locking)

    # The rule is linear, so the rows of one index need not be summed first.
    _apply_sparse_duplicate_indices = Optimizer._apply_sparse
    _resource_apply_sparse_duplicate_indices = Optimizer._resource_apply_sparse


class MomentumOptimizer(Optimizer):
    """Steps against a sum of gradients that decays by `momentum`. Its slot is `momentum`."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._momentum = momentum
        self._use_nesterov = use_nesterov

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
        self._momentum_tensor = self._setting(self._momentum, "momentum")

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        settings = self._learning_rate_tensor, self._momentum_tensor
        return self._add_update(
            rules.momentum, var, ["momentum"], grad, indices, settings, use_nesterov=self._use_nesterov
        )


class AdagradOptimizer(Optimizer):
    """Divides each step by the root of the sum of squared gradients. Its slot is `accumulator`."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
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

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        return self._add_update(rules.adagrad, var, ["accumulator"], grad, indices, [self._learning_rate_tensor])


class AdadeltaOptimizer(Optimizer):
    """Scales each step by the ratio of recent steps to recent gradients. Its slots are `accum` and `accum_update`."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr = learning_rate
        self._rho = rho
        self._epsilon = epsilon
        self._lr_t: Any = None
        self._rho_t: Any = None
        self._epsilon_t: Any = None

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            self._zeros_slot(var, "accum", self._name)
            self._zeros_slot(var, "accum_update", self._name)

    def _prepare(self) -> None:
        self._lr_t = self._setting(self._lr, "lr")
        self._rho_t = self._setting(self._rho, "rho")
        self._epsilon_t = self._setting(self._epsilon, "epsilon")

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        settings = self._lr_t, self._rho_t, self._epsilon_t
        return self._add_update(rules.adadelta, var, ["accum", "accum_update"], grad, indices, settings)


class RMSPropOptimizer(Optimizer):
    """Divides each step by the gradient's recent root mean square, or if `centered` by its standard deviation.

    Its slots are `rms`, `momentum` and, if centered, `mg`.
    """

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._decay = decay
        self._momentum = momentum
        self._epsilon = epsilon
        self._centered = centered
        self._learning_rate_tensor: Any = None
        self._decay_tensor: Any = None
        self._momentum_tensor: Any = None
        self._epsilon_tensor: Any = None

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            self._filled_slot(var, 1, "rms", self._name)
            if self._centered:
                self._zeros_slot(var, "mg", self._name)
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = self._setting(self._learning_rate, "learning_rate")
        self._decay_tensor = self._setting(self._decay, "decay")
        self._momentum_tensor = self._setting(self._momentum, "momentum")
        self._epsilon_tensor = self._setting(self._epsilon, "epsilon")

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        settings = self._learning_rate_tensor, self._decay_tensor, self._momentum_tensor, self._epsilon_tensor
        if self._centered:
            return self._add_update(rules.centered_rms_prop, var, ["mg", "rms", "momentum"], grad, indices, settings)
        return self._add_update(rules.rms_prop, var, ["rms", "momentum"], grad, indices, settings)


class AdamOptimizer(Optimizer):
    """Steps against the gradient's recent mean, over its recent root mean square. Its slots are `m` and `v`.

    A sparse gradient acts as the dense one would: every row's averages decay, and every row moves.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr = learning_rate
        self._beta1 = beta1
        self._beta2 = beta2
        self._epsilon = epsilon
        self._lr_t: Any = None
        self._beta1_t: Any = None
        self._beta2_t: Any = None
        self._epsilon_t: Any = None

    def _get_beta_accumulators(self) -> tuple[Any, Any]:
        graph = get_default_graph()
        return self._get_non_slot_variable("beta1_power", graph), self._get_non_slot_variable("beta2_power", graph)

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        first = min(var_list, key=lambda var: var.name)
        self._create_non_slot_variable(self._beta1, "beta1_power", first)
        self._create_non_slot_variable(self._beta2, "beta2_power", first)
        for var in var_list:
            self._zeros_slot(var, "m", self._name)
            self._zeros_slot(var, "v", self._name)

    def _prepare(self) -> None:
        self._lr_t = self._setting(self._lr, "learning_rate")
        self._beta1_t = self._setting(self._beta1, "beta1")
        self._beta2_t = self._setting(self._beta2, "beta2")
        self._epsilon_t = self._setting(self._epsilon, "epsilon")

    def _scalars(self) -> list[Any]:
        return [*self._get_beta_accumulators(), self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t]

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        if indices is None:
            return self._add_update(rules.adam, var, ["m", "v"], grad, None, self._scalars())
        return self._apply_sparse_shared(grad, var, indices, state.scatter_add)

    def _apply_sparse_shared(self, grad: Tensor, var: Any, indices: Tensor, scatter_add: Callable[..., Any]) -> Any:
        beta1_power, beta2_power, lr, beta1, beta2, epsilon = cast_like(var, *self._scalars())
        rate = lr * maths.sqrt(1 - beta2_power) / (1 - beta1_power)

        def average(slot_name: str, rows: Tensor, decay: Tensor) -> Any:
            slot = self.get_slot(var, slot_name)
            with control_dependencies([state.assign(slot, slot * decay, use_locking=self._use_locking)]):
                return scatter_add(slot, indices, rows * (1 - decay))

        m, v = average("m", grad, beta1), average("v", grad * grad, beta2)
        change = rate * m / (maths.sqrt(v) + epsilon)
        return basic.group(state.assign_sub(var, change, use_locking=self._use_locking))

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        powers = self._get_beta_accumulators()
        with control_dependencies(update_ops), colocate_with(powers[0]):
            advanced = [
                power.assign(power * beta, use_locking=self._use_locking)
                for power, beta in zip(powers, (self._beta1_t, self._beta2_t))
            ]
        return super()._finish(update_ops + advanced, name_scope)
