"""Optimizers that add something to the steps of another."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from minigraph.api import summary
from minigraph.api.train import get_or_create_global_step
from minigraph.api.train.moving_averages import ExponentialMovingAverage
from minigraph.api.train.optimizer import Optimizer
from minigraph.api.train.saveables import by_checkpoint_name
from minigraph.api.train.saver import Saver
from minigraph.framework import IndexedSlices, Operation, control_dependencies, name_scope
from minigraph.ops import arrays, basic, control, maths, random, state


class _Wrapper(Optimizer):
    def __init__(self, opt: Any, use_locking: bool, name: str) -> None:
        super().__init__(use_locking, name)
        self._optimizer = opt

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._optimizer.compute_gradients(*args, **kwargs)

    def get_slot(self, var: Any, name: str) -> Any:
        return self._optimizer.get_slot(var, name)

    def get_slot_names(self) -> Any:
        return self._optimizer.get_slot_names()


class MovingAverageOptimizer(_Wrapper):
    """Keeps a moving average of each variable that it trains. With `sequential_update`, of its value after the step."""

    def __init__(
        self, opt: Any, average_decay: Any = 0.9999, num_updates: Any = None, sequential_update: bool = True
    ) -> None:
        super().__init__(opt, False, "MovingAverage")
        self._ema, self._sequential_update = ExponentialMovingAverage(average_decay, num_updates), sequential_update
        self._partners: dict[str, Any] = {}

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Operation:
        pairs = list(grads_and_vars)
        step = self._optimizer.apply_gradients(pairs, global_step=global_step, name=name)
        trained = [var for grad, var in pairs if grad is not None]
        with control_dependencies([step] if self._sequential_update else []):
            averaging = self._ema.apply(trained)
        for var in trained:
            average = self._ema.average(var)
            self._partners |= {var.op.name: average, average.op.name: var}
        return basic.group(step, averaging, name="train_with_avg")

    def swapping_saver(self, var_list: Any = None, name: str = "swapping_saver", **kwargs: Any) -> Saver:
        """A saver that stores each variable under its average's name, and the average under the variable's."""
        if not self._partners:
            raise RuntimeError("Must call apply_gradients or minimize before creating the swapping_saver")
        var_list = state.global_variables() if var_list is None else var_list
        named = var_list if isinstance(var_list, Mapping) else by_checkpoint_name(var_list)
        parts = {key: [*x] if isinstance(x, list | state.PartitionedVariable) else [x] for key, x in named.items()}
        saved = {var.op.name for each in parts.values() for var in each if isinstance(var, state.Variable)}

        def swapped(var: Any) -> Any:
            partner = self._partners.get(var.op.name, var) if isinstance(var, state.Variable) else var
            if partner is not var and partner.op.name not in saved:
                raise ValueError(f"{var.op.name} is swapped with {partner.op.name}, which var_list must hold too.")
            return partner

        stored = {key: [*map(swapped, each)] for key, each in parts.items()}
        whole = {key: each[0] for key, each in stored.items() if named[key] is parts[key][0]}
        return Saver(stored | whole, name=name, **kwargs)


class VariableClippingOptimizer(_Wrapper):
    """After each step, clips the norms of some variables along their axes in `vars_to_clip_dims`.

    `colocate_clip_ops_with_vars` has no effect.
    """

    def __init__(
        self,
        opt: Any,
        vars_to_clip_dims: Mapping[Any, Sequence[int]],
        max_norm: Any,
        use_locking: bool = False,
        colocate_clip_ops_with_vars: bool = False,
        name: str = "VariableClipping",
    ) -> None:
        super().__init__(opt, use_locking, name)
        self._axes, self._max_norm = {var: list(axes) for var, axes in vars_to_clip_dims.items()}, max_norm

    def _clip(self, grad: Any, var: Any) -> Any:
        axes = self._axes[var]
        if not isinstance(grad, IndexedSlices) or 0 in axes:
            return state.assign(var, maths.clip_by_norm(var, self._max_norm, axes))
        rows = maths.clip_by_norm(arrays.gather(var, grad.indices), self._max_norm, axes)
        return state.scatter_update(var, grad.indices, rows)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Operation:
        pairs = list(grads_and_vars)
        with name_scope(name, self._name) as scope:
            step = self._optimizer.apply_gradients(pairs, global_step=global_step)
            with control_dependencies([step]):
                clips = [self._clip(grad, var) for grad, var in pairs if grad is not None and var in self._axes]
            return basic.group(step, *clips, name=scope)


class DropStaleGradientOptimizer(_Wrapper):
    """Drops gradients if the global step rose by more than `staleness` while they were computed.

    The training op gives the number of steps that were dropped so far.
    """

    def __init__(self, opt: Any, staleness: Any, use_locking: bool = False, name: str = "DropStaleGradient") -> None:
        super().__init__(opt, use_locking, name)
        self._staleness = staleness
        self._step_before: Any = None

    def compute_gradients(self, loss: Any, *args: Any, **kwargs: Any) -> Any:
        self._step_before = get_or_create_global_step().read_value()
        with control_dependencies([self._step_before]):
            return super().compute_gradients(basic.identity(loss), *args, **kwargs)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        if global_step is None or self._step_before is None:
            raise ValueError("Telling stale gradients needs a global_step, and this optimizer's compute_gradients.")
        pairs = list(grads_and_vars)
        dropped = state.get_variable("stale_counter", [], initializer=random.zeros_initializer(), trainable=False)

        def accept() -> Any:
            with control_dependencies([self._optimizer.apply_gradients(pairs, global_step=global_step, name=name)]):
                return basic.identity(0.0)

        with control_dependencies([getattr(grad, "values", grad) for grad, _ in pairs if grad is not None]):
            is_fresh = global_step.read_value() - self._step_before <= self._staleness
        summary.scalar("Gradient_staleness_percentage", dropped / maths.cast(global_step + 1, "float32"))
        return state.assign_add(dropped, control.cond(is_fresh, accept, lambda: basic.identity(1.0)))


class MultitaskOptimizerWrapper:
    """An optimizer that leaves a variable and its slots alone when its whole gradient is zero."""

    def __init__(self, opt: Any) -> None:
        if not isinstance(opt, Optimizer):
            raise TypeError(f"Supplied optimizer must be an instance of tf.train.Optimizer, not {type(opt).__name__}.")
        self._opt = copy.copy(opt)
        update = self._opt._update_variable

        def update_unless_zero(grad: Any, var: Any) -> Any:
            moves = maths.reduce_any(maths.not_equal(getattr(grad, "values", grad), 0))
            return control.cond(moves, lambda: basic.group(update(grad, var)), basic.no_op)

        self._opt._update_variable = update_unless_zero  # type: ignore[method-assign]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._opt, name)


def clip_gradients_by_global_norm(gradients_variables: Any, clip_norm: Any = 20.0) -> tuple[list[Any], Any]:
    """The pairs with clipped gradients, and the norm that those had together."""
    gradients, variables = zip(*gradients_variables)
    clipped, norm = maths.clip_by_global_norm(gradients, clip_norm)
    return list(zip(clipped, variables)), norm
