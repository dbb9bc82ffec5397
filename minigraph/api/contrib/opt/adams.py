"""Variants of Adam."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.train.optimizer import Optimizer, cast_like
from minigraph.api.train.optimizers import AdamOptimizer
from minigraph.framework import Tensor, colocate_with, control_dependencies, get_default_graph
from minigraph.ops import arrays, basic, maths, state
from minigraph.ops.training import rules


def _step_rows(optimizer: AdamOptimizer, var: Any, indices: Tensor, rule: Callable[[Any, Any], Any]) -> Any:
    """`rule(m, v)` takes rows of the slots, and gives their new values and what the variable's rows lose."""
    slots = [optimizer.get_slot(var, name) for name in "mv"]
    *rows, change = rule(*(arrays.gather(slot, indices) for slot in slots))
    writes = [state.scatter_update(slot, indices, new) for slot, new in zip(slots, rows)]
    return basic.group(state.scatter_sub(var, indices, change), *writes)


class LazyAdamOptimizer(AdamOptimizer):
    """Adam in which a sparse gradient changes only its own rows, of the variable and of the averages."""

    def _apply_sparse_shared(self, grad: Tensor, var: Any, indices: Tensor, scatter_add: Any) -> Any:
        beta1_power, beta2_power, lr, beta1, beta2, epsilon = cast_like(var, *self._scalars())

        def rule(m: Any, v: Any) -> Any:
            m, v = beta1 * m + (1 - beta1) * grad, beta2 * v + (1 - beta2) * maths.square(grad)
            return m, v, lr * maths.sqrt(1 - beta2_power) / (1 - beta1_power) * m / (maths.sqrt(v) + epsilon)

        return _step_rows(self, var, indices, rule)


class NadamOptimizer(AdamOptimizer):
    """Adam with Nesterov's momentum (Dozat, 2016). A sparse gradient decays all averages, but moves only its rows."""

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        if indices is None:
            return self._add_update(rules.adam, var, ["m", "v"], grad, None, self._scalars(), use_nesterov=True)
        beta1_power, beta2_power, lr, beta1, beta2, epsilon = cast_like(var, *self._scalars())

        def rule(m: Any, v: Any) -> Any:
            m, v = m + (1 - beta1) * grad, v + (1 - beta2) * maths.square(grad)
            rate = lr * maths.sqrt(1 - beta2_power) / (1 - beta1_power)
            return m, v, rate * ((1 - beta1) * grad + beta1 * m) / (maths.sqrt(v) + epsilon)

        slots = self.get_slot(var, "m"), self.get_slot(var, "v")
        with control_dependencies([state.assign(slot, slot * decay) for slot, decay in zip(slots, (beta1, beta2))]):
            return _step_rows(self, var, indices, rule)


class AdaMaxOptimizer(AdamOptimizer):
    """Adam that divides by a decaying maximum of the gradient's magnitude (Kingma and Ba, 2014)."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdaMax",
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, use_locking, name)

    def _get_beta_accumulators(self) -> Any:
        return self._get_non_slot_variable("beta1_power", get_default_graph())

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        self._create_non_slot_variable(self._beta1, "beta1_power", min(var_list, key=lambda var: var.name))
        _create_averages(self, var_list)

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        scalars = self._get_beta_accumulators(), self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t
        if indices is None:
            return self._add_update(rules.ada_max, var, ["m", "v"], grad, None, scalars)
        beta1_power, lr, beta1, beta2, epsilon = cast_like(var, *scalars)

        def rule(m: Any, v: Any) -> Any:
            m, v = beta1 * m + (1 - beta1) * grad, maths.maximum(beta2 * v, maths.abs(grad))
            return m, v, lr / (1 - beta1_power) * (m / (v + epsilon))

        return _step_rows(self, var, indices, rule)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        power = self._get_beta_accumulators()
        with control_dependencies(update_ops), colocate_with(power):
            advanced = power.assign(power * self._beta1_t)
        return Optimizer._finish(self, [*update_ops, advanced], name_scope)


def _create_averages(optimizer: Optimizer, var_list: Sequence[Any]) -> None:
    for var in var_list:
        for name in "mv":
            optimizer._zeros_slot(var, name, optimizer.get_name())


class AdamGSOptimizer(AdamOptimizer):
    """Adam that takes its bias correction from `global_step`, and so keeps no powers of the betas."""

    def __init__(
        self,
        global_step: Any = 0,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, use_locking, name)
        self._global_step = global_step

    def _get_beta_accumulators(self) -> tuple[Any, Any]:
        count = maths.cast(self._global_step + 1, self._beta1_t.dtype)
        return self._beta1_t**count, self._beta2_t**count

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        _create_averages(self, var_list)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        return Optimizer._finish(self, update_ops, name_scope)


class LazyAdamGSOptimizer(AdamGSOptimizer, LazyAdamOptimizer):
    """`AdamGSOptimizer` with the sparse updates of `LazyAdamOptimizer`."""
