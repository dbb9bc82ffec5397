"""Optimizers that scale a step by the layer's norms, by the gradient's sign, or by a frozen accumulator."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from minigraph.api.train.optimizer import Optimizer, cast_like
from minigraph.api.train.optimizers import AdagradOptimizer, MomentumOptimizer
from minigraph.framework import Operation, Tensor, control_dependencies
from minigraph.ops import arrays, maths, state
from minigraph.ops.training import rules
from minigraph.ops.training.updates import Update


class LARSOptimizer(MomentumOptimizer):
    """Momentum whose rate follows the ratio of a variable's norm to its gradient's (You et al., 2017).

    Plain momentum serves sparse gradients, and the variables whose names hold a string of `skip_list`.
    """

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any = 0.9,
        weight_decay: float = 0.0001,
        eeta: float = 0.001,
        epsilon: float = 0.0,
        name: str = "LARSOptimizer",
        skip_list: Sequence[str] | None = None,
        use_nesterov: bool = False,
    ) -> None:
        if momentum < 0 or weight_decay < 0:
            raise ValueError(f"momentum and weight_decay must not be negative, but are {momentum} and {weight_decay}.")
        super().__init__(learning_rate, momentum, name=name, use_nesterov=use_nesterov)
        self._weight_decay, self._eeta, self._epsilon, self._skip_list = weight_decay, eeta, epsilon, skip_list

    def compute_lr(self, grad: Any, var: Any) -> tuple[Any, Any]:
        """The variable's rate, and its gradient with the weight decay."""
        (rate,) = cast_like(var, self._call_if_callable(self._learning_rate))
        if any(word in var.name for word in self._skip_list or ()):
            return rate, grad
        size, slope = maths.norm(var), maths.norm(grad)
        trust = self._eeta * size / (slope + self._weight_decay * size + self._epsilon)
        return rate * arrays.where_v2((size > 0) & (slope > 0), trust, 1), grad + self._weight_decay * var

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        if indices is not None:
            return super()._apply_rule(var, grad, indices)
        rate, grad = self.compute_lr(grad, var)
        settings = 1.0, self._momentum_tensor
        return self._add_update(
            rules.momentum, var, ["momentum"], grad * rate, None, settings, use_nesterov=self._use_nesterov
        )


class _SignOptimizer(Optimizer):
    """Steps further where the gradient has the sign of its recent mean, the slot `m` (Bello et al., 2017)."""

    _rule: Update

    def __init__(self, rate: Any, strength: Any, beta: Any, sign_decay_fn: Any, use_locking: bool, name: str) -> None:
        super().__init__(use_locking, name)
        self._lr, self._strength, self._beta, self._sign_decay_fn = rate, strength, beta, sign_decay_fn

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Operation:
        """`sign_decay_fn(global_step)` weighs the agreement of the signs."""
        self._sign_decay = 1.0 if self._sign_decay_fn is None else self._sign_decay_fn(global_step)
        return super().apply_gradients(grads_and_vars, global_step, name)

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            self._zeros_slot(var, "m", self._name)

    def _prepare(self) -> None:
        given = {"learning_rate": self._lr, "strength": self._strength, "decay": self._sign_decay, "beta": self._beta}
        self._settings = [self._setting(value, name) for name, value in given.items()]

    def _factor(self, strength: Tensor, agreement: Tensor) -> Any:
        raise NotImplementedError

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        if indices is None:
            return self._add_update(self._rule, var, ["m"], grad, None, self._settings)
        rate, strength, decay, beta = cast_like(var, *self._settings)
        mean = self.get_slot(var, "m")
        with control_dependencies([state.assign(mean, mean * beta)]):
            rows = arrays.gather(state.scatter_add(mean, indices, grad * (1 - beta)), indices)
        factor = self._factor(strength, decay * maths.sign(rows) * maths.sign(grad))
        return state.scatter_sub(var, indices, rate * factor * grad)


class AddSignOptimizer(_SignOptimizer):
    """Scales a step by `alpha` plus or minus one."""

    _rule = rules.add_sign

    def __init__(
        self,
        learning_rate: Any = 0.1,
        alpha: Any = 1.0,
        beta: Any = 0.9,
        sign_decay_fn: Any = None,
        use_locking: bool = False,
        name: str = "AddSignOptimizer",
    ) -> None:
        super().__init__(learning_rate, alpha, beta, sign_decay_fn, use_locking, name)

    def _factor(self, strength: Tensor, agreement: Tensor) -> Any:
        return strength + agreement


class PowerSignOptimizer(_SignOptimizer):
    """Multiplies or divides a step by `base`."""

    _rule = rules.power_sign

    def __init__(
        self,
        learning_rate: Any = 0.1,
        base: float = math.e,
        beta: Any = 0.9,
        sign_decay_fn: Any = None,
        use_locking: bool = False,
        name: str = "PowerSignOptimizer",
    ) -> None:
        super().__init__(learning_rate, math.log(base), beta, sign_decay_fn, use_locking, name)

    def _factor(self, strength: Tensor, agreement: Tensor) -> Any:
        return maths.exp(strength * agreement)


class RegAdagradOptimizer(AdagradOptimizer):
    """Adagrad that can take a step, such as a regularizer's, without adding to its accumulators."""

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "RegAdagrad",
    ) -> None:
        super().__init__(learning_rate, initial_accumulator_value, use_locking, name)
        self._should_update_slots = True

    @contextmanager
    def avoid_updating_slots(self) -> Iterator[None]:
        """The updates that are built inside leave the accumulators as they are."""
        before, self._should_update_slots = self._should_update_slots, False
        try:
            yield
        finally:
            self._should_update_slots = before

    def _apply_rule(self, var: Any, grad: Tensor, indices: Tensor | None) -> Any:
        settings, accumulates = [self._learning_rate_tensor], self._should_update_slots
        return self._add_update(rules.adagrad, var, ["accumulator"], grad, indices, settings, update_slots=accumulates)
