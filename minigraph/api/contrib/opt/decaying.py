"""Weight decay that is applied to the variables, not added to the loss (Loshchilov and Hutter, 2017)."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from minigraph.api.train.optimizer import Optimizer, cast_like
from minigraph.api.train.optimizers import AdamOptimizer, MomentumOptimizer
from minigraph.framework import IndexedSlices, Operation, Tensor, control_dependencies, convert_to_tensor
from minigraph.ops import arrays, state

if TYPE_CHECKING:
    _Base = Optimizer
else:
    _Base = object


class DecoupledWeightDecayExtension(_Base):
    """Comes before an optimizer among a class's bases. Before each step, a variable loses `weight_decay` of itself.

    The learning rate does not scale the decay. With a sparse gradient, only the gradient's rows decay.
    """

    def __init__(self, weight_decay: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._weight_decay = weight_decay
        self._decay_var_list: list[Any] = []

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = Optimizer.GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
        decay_var_list: Any = None,
    ) -> Operation:
        """All the variables decay, as in TensorFlow: only `apply_gradients` heeds `decay_var_list`."""
        if decay_var_list:
            warnings.warn(
                "As in TensorFlow, minimize decays every variable. Give decay_var_list to apply_gradients.",
                stacklevel=2,
            )
        options = gate_gradients, aggregation_method, colocate_gradients_with_ops, name, grad_loss
        return super().minimize(loss, global_step, var_list, *options)

    def apply_gradients(
        self, grads_and_vars: Any, global_step: Any = None, name: str | None = None, decay_var_list: Any = None
    ) -> Operation:
        """Only the variables in `decay_var_list` decay, unless it is None or empty."""
        self._decay_var_list = list(decay_var_list or [])
        return super().apply_gradients(grads_and_vars, global_step=global_step, name=name)

    def _prepare(self) -> None:
        self._weight_decay_tensor = convert_to_tensor(self._call_if_callable(self._weight_decay), name="weight_decay")
        super()._prepare()

    def _after_decay(self, var: Any, indices: Tensor | None = None) -> Any:
        if self._decay_var_list and not any(var is each for each in self._decay_var_list):
            return control_dependencies([])
        (rate,) = cast_like(var, self._weight_decay_tensor)
        if indices is None:
            return control_dependencies([state.assign_sub(var, rate * var)])
        return control_dependencies([state.scatter_sub(var, indices, rate * arrays.gather(var, indices))])

    def _apply_dense(self, grad: Tensor, var: Any) -> Any:
        with self._after_decay(var):
            return super()._apply_dense(grad, var)

    def _resource_apply_dense(self, grad: Tensor, handle: Any) -> Any:
        with self._after_decay(handle):
            return super()._resource_apply_dense(grad, handle)

    def _apply_sparse(self, grad: IndexedSlices, var: Any) -> Any:
        with self._after_decay(var, grad.indices):
            return super()._apply_sparse(grad, var)

    def _resource_apply_sparse(self, grad: Tensor, handle: Any, indices: Tensor) -> Any:
        with self._after_decay(handle, indices):
            return super()._resource_apply_sparse(grad, handle, indices)


def extend_with_decoupled_weight_decay(base_optimizer: Any) -> Any:
    """A subclass of an optimizer, whose first argument is `weight_decay`."""

    class OptimizerWithDecoupledWeightDecay(DecoupledWeightDecayExtension, base_optimizer):  # type: ignore[misc]
        def __init__(self, weight_decay: Any, *args: Any, **kwargs: Any) -> None:
            base_optimizer.__init__(self, *args, **kwargs)
            self._weight_decay, self._decay_var_list = weight_decay, []

    return OptimizerWithDecoupledWeightDecay


class MomentumWOptimizer(DecoupledWeightDecayExtension, MomentumOptimizer):
    """`MomentumOptimizer` with decoupled weight decay."""

    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "MomentumW",
        use_nesterov: bool = False,
    ) -> None:
        settings = {"learning_rate": learning_rate, "momentum": momentum, "use_nesterov": use_nesterov}
        super().__init__(weight_decay, use_locking=use_locking, name=name, **settings)


class AdamWOptimizer(DecoupledWeightDecayExtension, AdamOptimizer):
    """`AdamOptimizer` with decoupled weight decay."""

    def __init__(
        self,
        weight_decay: Any,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "AdamW",
    ) -> None:
        settings = {"learning_rate": learning_rate, "beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(weight_decay, use_locking=use_locking, name=name, **settings)
