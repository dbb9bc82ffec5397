"""Optimizers that multiply gradients by a root of a matrix of their correlations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import minigraph as tf
from minigraph.api.train.optimizer import Optimizer
from minigraph.framework import IndexedSlices


class ShampooOptimizer(Optimizer):
    """Has a preconditioner for each axis of a variable (Gupta et al., 2018), diagonal beyond `max_matrix_size`.

    The decays, weights, intervals, `learning_rate` and `alpha` may be functions of the step, which counts from 1.
    `use_iterative_root` has no effect: every root comes from a singular value decomposition.
    """

    def __init__(
        self,
        global_step: Any = 0,
        max_matrix_size: int = 768,
        gbar_decay: Any = 0.0,
        gbar_weight: Any = 1.0,
        mat_gbar_decay: Any = 1.0,
        mat_gbar_weight: Any = 1.0,
        learning_rate: Any = 1.0,
        svd_interval: Any = 1,
        precond_update_interval: Any = 1,
        epsilon: float = 1e-4,
        alpha: Any = 0.5,
        use_iterative_root: bool = False,
        use_locking: bool = False,
        name: str = "Shampoo",
    ) -> None:
        super().__init__(use_locking, name)
        self._global_step, self._max_matrix_size = tf.to_float(global_step) + 1, max_matrix_size
        self._momentum, self._statistics = (gbar_decay, gbar_weight), (mat_gbar_decay, mat_gbar_weight)
        self._svd_interval, self._update_interval = svd_interval, precond_update_interval
        self._learning_rate, self._epsilon, self._alpha = learning_rate, epsilon, alpha
        self._has_momentum, self._keeps_roots = not _is(gbar_decay, 0), not _is(svd_interval, 1)

    def _now(self, setting: Any) -> Any:
        return setting(self._global_step) if callable(setting) else setting

    def _every(self, interval: Any, renew: Callable[[], Any], slot: Any) -> Any:
        if _is(interval, 1):
            return renew()
        return tf.cond(tf.mod(self._global_step, tf.to_float(self._now(interval))) < 1, renew, slot.read_value)

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        for var in var_list:
            self._zeros_slot(var, "gbar", self._name)
            for axis, size in enumerate(var.shape.as_list()):
                is_full = size <= self._max_matrix_size
                if is_full and self._keeps_roots:
                    self._get_or_make_slot(var, tf.eye(size), f"H_{axis}", self._name)
                self._get_or_make_slot(var, tf.zeros([size] * (1 + is_full)), f"Gbar_{axis}", self._name)

    def _blend(self, slot: Any, news: Any, settings: tuple[Any, Any]) -> Any:
        decay, weight = map(self._now, settings)
        return tf.assign_add(slot, (decay - 1) * slot + weight * news)

    def _full_root(self, grad: Any, var: Any, axis: int, others: list[int], power: Any) -> Any:
        slot, size = self.get_slot(var, f"Gbar_{axis}"), var.shape.as_list()[axis]

        def gather() -> Any:
            products = tf.tensordot(grad, grad, [others, others]) * tf.to_float(self._now(self._update_interval))
            return self._blend(slot, products, self._statistics)

        def root() -> Any:
            values, left, right = tf.svd(statistics / size + self._epsilon * tf.eye(size))
            found = tf.matmul(right * tf.maximum(values, self._epsilon) ** power, left, transpose_b=True)
            return tf.assign(self.get_slot(var, f"H_{axis}"), found) if self._keeps_roots else found

        statistics = self._every(self._update_interval, gather, slot)
        return self._every(self._svd_interval, root, self.get_slot(var, f"H_{axis}"))

    def _diagonal_root(self, grad: Any, var: Any, axis: int, others: list[int], power: Any, rows: Any) -> Any:
        slot, squares = self.get_slot(var, f"Gbar_{axis}"), tf.reduce_sum(grad * grad, others)
        if rows is None:
            statistics = self._blend(slot, squares / var.shape.as_list()[axis], self._statistics)
        elif _is(self._statistics[0], 1):
            statistics = tf.gather(tf.scatter_add(slot, rows, self._now(self._statistics[1]) * squares), rows)
        else:
            raise ValueError(f"The sparse gradient of {var.name}, whose rows are many, needs mat_gbar_decay=1.")
        return tf.where(statistics > 0, statistics**power, tf.zeros_like(statistics))

    def _step(self, grad: Any, var: Any, rows: Any = None) -> Any:
        step = self._blend(self.get_slot(var, "gbar"), grad, self._momentum) if self._has_momentum else grad
        sizes = var.shape.as_list()
        # Each turn deals with the first axis of the step, and moves it to the end.
        for axis, size in enumerate(sizes):
            others, power = [i for i in range(len(sizes)) if i != axis], -self._now(self._alpha) / len(sizes)
            if size <= self._max_matrix_size:
                step = tf.tensordot(step, self._full_root(grad, var, axis, others, power), [[0], [0]])
            else:
                root = self._diagonal_root(grad, var, axis, others, power, None if axis else rows)
                step = tf.transpose(step, [*range(1, len(sizes)), 0]) * root
        return self._now(self._learning_rate) * step

    def _apply_dense(self, grad: Any, var: Any) -> Any:
        return tf.assign_sub(var, self._step(grad, var))

    def _apply_sparse(self, grad: IndexedSlices, var: Any) -> Any:
        if var.shape.as_list()[0] <= self._max_matrix_size or self._has_momentum:
            return self._apply_dense(tf.scatter_nd(tf.to_int32(grad.indices)[:, None], grad.values, var.shape), var)
        return tf.scatter_sub(var, grad.indices, self._step(grad.values, var, grad.indices))

    def _resource_apply_dense(self, grad: Any, handle: Any) -> Any:
        return self._apply_dense(grad, handle)

    def _resource_apply_sparse(self, grad: Any, handle: Any, indices: Any) -> Any:
        return self._apply_sparse(IndexedSlices(grad, indices), handle)


def _is(setting: Any, number: float) -> bool:
    return isinstance(setting, int | float) and setting == number


class GGTOptimizer(Optimizer):
    """Preconditions all the variables together, by their last `window` gradients (Agarwal et al., 2018)."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        use_locking: bool = False,
        name: str = "GGT",
        window: int = 10,
        eps: Any = 1e-4,
        svd_eps: Any = 1e-6,
        sigma_eps: Any = 1e-2,
    ) -> None:
        super().__init__(use_locking, name)
        self._settings, self._window = (learning_rate, beta1, eps, svd_eps, sigma_eps), window

    def _create_slots(self, var_list: Sequence[Any]) -> None:
        self._trained, self._sizes = list(var_list), [var.shape.num_elements() for var in var_list]
        size, dtype = sum(self._sizes), var_list[0].dtype.base_dtype
        shapes = {"global_step": [], "moment1": [size], "grad_buffer": [self._window, size], "flat_grad": [size]}
        self._state = [
            self._create_non_slot_variable(tf.zeros(shape, dtype), name, var_list[0]) for name, shape in shapes.items()
        ]
        if self._state[1].shape != [size]:
            raise ValueError(f"A GGTOptimizer trains one set of variables: it has {self._state[1].shape[0]} numbers.")

    def _update_variable(self, grad: Any, var: Any) -> Any:
        """Gives the flat gradient, since no variable can move before all are known."""
        return tf.reshape(tf.convert_to_tensor(grad), [-1])

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        count, moment, history, flat = self._state
        rate, beta, eps, svd_eps, sigma_eps = (
            tf.cast(self._call_if_callable(each), moment.dtype.base_dtype) for each in self._settings
        )
        count = tf.assign_add(count, 1)
        moment = tf.assign(moment, beta * moment + (1 - beta) * tf.assign(flat, tf.concat(update_ops, 0)))
        history = tf.scatter_update(history, tf.to_int32(count - 1) % self._window, moment)
        recent = history / tf.sqrt(tf.minimum(count, self._window))
        gram = tf.matmul(recent, recent, transpose_b=True)
        values, vectors, _ = tf.svd(gram + svd_eps * tf.eye(self._window, dtype=gram.dtype))
        roots, along = tf.sqrt(values), tf.linalg.matvec(vectors, tf.linalg.matvec(recent, moment), True)

        def spanned(scales: Any) -> Any:
            return tf.linalg.matvec(recent, tf.linalg.matvec(vectors, scales * along), True)

        step, least = spanned((roots + sigma_eps) ** -3), tf.reduce_min(roots)
        step = tf.where(least > eps, step + (moment - spanned(1 / values)) / least, step)
        parts = zip(self._trained, tf.split(rate * step, self._sizes))
        return tf.group([tf.assign_sub(var, tf.reshape(part, var.shape)) for var, part in parts], name=name_scope)
