"""Optimizers that train a worker's copies of the variables, and now and then meet at central ones.

Each comes with a custom getter, under which `get_variable` makes those copies. The workers are in one process.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import minigraph as tf
from minigraph.api.train.optimizer import Optimizer
from minigraph.api.train.run_hooks import SessionRunHook
from minigraph.api.train.saveables import by_checkpoint_name
from minigraph.framework import GraphKeys
from minigraph.ops.state import PartitionedVariable

_LOCAL, _GLOBAL = GraphKeys.LOCAL_VARIABLES, GraphKeys.GLOBAL_VARIABLES
_CENTRE, _LOCAL_CENTRE, _SUM = "global_center_variable", "local_center_variable", "grad_variable"


def _parts(variable: Any) -> list[Any]:
    return list(variable) if isinstance(variable, PartitionedVariable) else [variable]


class _Getter:
    _PREFIXES: Sequence[str] = (_CENTRE,)

    def __init__(self, worker_device: Any) -> None:
        self._worker_device = worker_device
        self._twins: dict[str, dict[Any, Any]] = {prefix: {} for prefix in self._PREFIXES}

    def __call__(self, getter: Any, name: str, trainable: Any, collections: Any, *args: Any, **kwargs: Any) -> Any:
        def get(name: str, trainable: Any, keys: Any, **changes: Any) -> Any:
            with tf.device(self._worker_device if _LOCAL in (keys or ()) else ""):
                return getter(name, *args, trainable=trainable, collections=keys, **kwargs | changes)

        if trainable is not None and not trainable:
            return get(name, trainable, collections)
        own = get(name, True, [_LOCAL])
        for prefix, twins in self._twins.items() if kwargs.get("reuse") is not True else ():
            twin = get(
                f"{prefix}/{name}", False, [_GLOBAL if prefix == _CENTRE else _LOCAL], **self._changes(prefix, own)
            )
            twins.update(zip(_parts(own), _parts(twin)))
        return own

    def _changes(self, prefix: str, own: Any) -> dict[str, Any]:
        """How the arguments for a twin differ from those for the worker's variable."""
        return {}


class ElasticAverageCustomGetter(_Getter):
    """Makes each trainable variable local, with a central twin and a local copy of that."""

    _PREFIXES = (_CENTRE, _LOCAL_CENTRE)


class ModelAverageCustomGetter(_Getter):
    """Makes each trainable variable local, with a central twin that starts from its value."""

    def _changes(self, prefix: str, own: Any) -> dict[str, Any]:
        return {"initializer": own.initialized_value(), "shape": None, "regularizer": None}


class AGNCustomGetter(_Getter):
    """Makes each trainable variable local, with a central twin and a sum of its gradients."""

    _PREFIXES = (_CENTRE, _SUM)

    def _changes(self, prefix: str, own: Any) -> dict[str, Any]:
        return {"initializer": tf.zeros_initializer(), "shape": own.shape} if prefix == _SUM else {}


class _Starter(SessionRunHook):
    def __init__(self, make_op: Callable[[], Any]) -> None:
        self._make_op = make_op

    def begin(self) -> None:
        self._op = self._make_op()

    def after_create_session(self, session: Any, coord: Any) -> None:
        session.run(self._op)


@contextmanager
def _making_local_variables() -> Iterator[None]:
    known = tf.get_collection_ref(_GLOBAL)
    count = len(known)
    yield
    tf.get_collection_ref(_LOCAL).extend(known[count:])
    del known[count:]


def _refuse_waiting(name: str, num_worker: int) -> None:
    if num_worker != 1:
        raise NotImplementedError(f"{name} would wait for {num_worker} workers, but there is only this process.")


class _WorkerOptimizer(Optimizer):
    def __init__(self, opt: Any, getter: _Getter, period: int, use_locking: bool, name: str) -> None:
        super().__init__(use_locking, name)
        self._opt, self._twins, self._period = opt, getter._twins, period
        self._local_step = tf.get_variable("local_step", initializer=0, trainable=False, collections=[_LOCAL])

    def _meeting_after(self, updates: list[Any], meet: Callable[[], Any], global_step: Any) -> Any:
        """Counts a local step. Once in each period it also calls on the centre, which is a global step."""

        def meet_and_count() -> Any:
            with tf.control_dependencies([tf.group(meet())]):
                return tf.group([] if global_step is None else tf.assign_add(global_step, 1))

        with tf.control_dependencies(updates):
            is_due = tf.equal(tf.assign_add(self._local_step, 1) % self._period, 0)
            return tf.cond(is_due, meet_and_count, tf.no_op)

    def _pull(self, variables: Any) -> Any:
        return tf.group([tf.assign(var, self._twins[_CENTRE][var].read_value()) for var in variables])


class ElasticAverageOptimizer(_WorkerOptimizer):
    """Ties a worker's variables to the central ones by a spring of strength `rho` (Zhang et al., 2015).

    At each meeting, both move towards each other by `moving_rate` of their distance.
    """

    BETA = 0.9

    def __init__(
        self,
        opt: Any,
        num_worker: int,
        ea_custom_getter: ElasticAverageCustomGetter,
        communication_period: int = 10,
        moving_rate: Any = None,
        rho: Any = None,
        use_locking: bool = True,
        synchronous: bool = False,
        name: str = "ElasticAverageOptimizer",
    ) -> None:
        if synchronous:
            _refuse_waiting(name, num_worker)
        super().__init__(opt, ea_custom_getter, communication_period, use_locking, name)
        self._moving_rate = self.BETA / communication_period / num_worker if moving_rate is None else moving_rate
        self._rho = self._moving_rate / opt._learning_rate if rho is None else rho

    def compute_gradients(self, loss: Any, var_list: Any = None, *args: Any, **kwargs: Any) -> Any:
        variables = var_list or tf.trainable_variables()
        stretch = tf.add_n([tf.nn.l2_loss(var - self._twins[_LOCAL_CENTRE][var]) for var in variables])
        return self._opt.compute_gradients(loss + self._rho * stretch, variables, *args, **kwargs)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        pairs = [(grad, var) for grad, var in grads_and_vars if grad is not None]
        with _making_local_variables():
            update = self._opt.apply_gradients(pairs)

        def approach(var: Any) -> Any:
            centre = self._twins[_CENTRE][var]
            move = self._moving_rate * (var.read_value() - tf.assign(self._twins[_LOCAL_CENTRE][var], centre))
            return tf.assign_sub(var, move), tf.assign_add(centre, move)

        return self._meeting_after([update], lambda: [approach(var) for _, var in pairs], global_step)

    def get_init_op(self, task_index: int) -> Any:
        """Sets the worker's variables, and its copies of the central ones, to those."""
        copies = [tf.assign(copy, self._twins[_CENTRE][var]) for var, copy in self._twins[_LOCAL_CENTRE].items()]
        return tf.group(self._pull(self._twins[_CENTRE]), copies)

    def make_session_run_hook(self, is_chief: bool, task_index: int) -> SessionRunHook:
        """A hook that runs `get_init_op` in each new session."""
        return _Starter(lambda: self.get_init_op(task_index))

    def swapping_saver(self, var_list: Any = None, name: str = "swapping_saver", **kwargs: Any) -> Any:
        """A saver that stores each central variable under the name of the worker's, for a model without the getter."""
        if not (centres := self._twins[_CENTRE]):
            raise RuntimeError("The custom getter has made no variables to swap.")
        var_list = tf.trainable_variables() if var_list is None else var_list
        named = var_list if isinstance(var_list, Mapping) else by_checkpoint_name(var_list)
        swapped = {
            key: [centres.get(x, x) for x in each] if isinstance(each, list) else centres.get(each, each)
            for key, each in named.items()
        }
        return tf.train.Saver(swapped, name=name, **kwargs)


class ModelAverageOptimizer(_WorkerOptimizer):
    """Every `interval_steps` steps, the central variables become the mean of the workers', of which there is one."""

    def __init__(
        self,
        opt: Any,
        num_worker: int,
        is_chief: bool,
        ma_custom_getter: ModelAverageCustomGetter,
        interval_steps: int = 100,
        use_locking: bool = True,
        name: str = "ModelAverageOptimizer",
    ) -> None:
        _refuse_waiting(name, num_worker)
        if not is_chief:
            raise NotImplementedError(f"{name} would wait for a chief, but there is only this process.")
        super().__init__(opt, ma_custom_getter, interval_steps, use_locking, name)

    def compute_gradients(self, *args: Any, **kwargs: Any) -> Any:
        return self._opt.compute_gradients(*args, **kwargs)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        if global_step is None:
            raise ValueError("Global step is required")
        pairs = list(grads_and_vars)

        def publish() -> Any:
            return [tf.assign(self._twins[_CENTRE][var], var.read_value()) for grad, var in pairs if grad is not None]

        return self._meeting_after([self._opt.apply_gradients(pairs)], publish, global_step)

    def get_init_op(self) -> Any:
        """Sets the worker's variables to the central ones."""
        return self._pull(self._twins[_CENTRE])

    def make_session_run_hook(self) -> SessionRunHook:
        """A hook that runs `get_init_op` in each new session."""
        return _Starter(self.get_init_op)


class AGNOptimizer(_WorkerOptimizer):
    """At each meeting, the centre takes a step along the worker's mean gradient (Hermans et al., 2017)."""

    def __init__(
        self,
        optimizer: Any,
        num_worker: int,
        custom_getter: AGNCustomGetter,
        communication_period: int = 10,
        use_locking: bool = True,
        name: str = "AGNOptimizer",
    ) -> None:
        super().__init__(optimizer, custom_getter, communication_period, use_locking, name)

    def apply_gradients(self, grads_and_vars: Any, global_step: Any = None, name: str | None = None) -> Any:
        pairs = [(grad, var) for grad, var in grads_and_vars if grad is not None]
        sums = {var: self._twins[_SUM][var] for _, var in pairs}
        with _making_local_variables():
            updates = [self._opt.apply_gradients(pairs), *(tf.assign_add(sums[var], grad) for grad, var in pairs)]

        def meet() -> Any:
            means = [(total.read_value() / self._period, self._twins[_CENTRE][var]) for var, total in sums.items()]
            with tf.control_dependencies([self._opt.apply_gradients(means)]):
                return [self._pull(sums), *(tf.assign(total, tf.zeros_like(total)) for total in sums.values())]

        return self._meeting_after(updates, meet, global_step)

    def get_init_op(self, task_index: int) -> Any:
        """Sets the worker's variables to the central ones."""
        return self._pull(self._twins[_CENTRE])

    def make_session_run_hook(self, is_chief: bool, task_index: int) -> SessionRunHook:
        """A hook that runs `get_init_op` in each new session."""
        return _Starter(lambda: self.get_init_op(task_index))
