"""`SyncReplicasOptimizer`: workers that take each step together."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from minigraph.api.train.optimizer import Optimizer
from minigraph.api.train.queue_runner import QueueRunner
from minigraph.api.train.run_hooks import SessionRunHook
from minigraph.api.train.session_manager import why_not_ready
from minigraph.framework import GraphKeys, IndexedSlices, Operation, control_dependencies, device, dtypes, name_scope
from minigraph.ops import arrays, basic, state
from minigraph.ops.queues import FIFOQueue
from minigraph.ops.queues.accumulators import ConditionalAccumulator, SparseConditionalAccumulator


class SyncReplicasOptimizer(Optimizer):
    """A worker's step hands in its gradients and waits for a token.

    A thread of the chief applies the mean of `replicas_to_aggregate` fresh gradients with `opt`, updates the
    `variable_averages`, and gives out a token for each worker.
    """

    def __init__(
        self,
        opt: Optimizer,
        replicas_to_aggregate: int,
        total_num_replicas: int | None = None,
        variable_averages: Any = None,
        variables_to_average: Any = None,
        use_locking: bool = False,
        name: str = "sync_replicas",
    ) -> None:
        super().__init__(use_locking, name)
        self._opt, self._replicas_to_aggregate = opt, replicas_to_aggregate
        self._total_num_replicas = replicas_to_aggregate if total_num_replicas is None else total_num_replicas
        self._variable_averages, self._variables_to_average = variable_averages, variables_to_average
        self._chief_queue_runner: QueueRunner | None = None

    def compute_gradients(self, *args: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        """Those of this worker alone."""
        return self._opt.compute_gradients(*args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Any:
        """A worker's step. This also makes `local_step_init_op`, `chief_init_op` and `ready_for_local_init_op`."""
        if not (pairs := list(grads_and_vars)):
            raise ValueError("Must supply at least one variable")
        if global_step is None:
            raise ValueError("Global step is required to check staleness")
        self._global_step, dtype = global_step, global_step.dtype.base_dtype
        # A device function would send the variable to a parameter server, where all the workers would share it.
        anchor = basic.no_op()
        with anchor.graph.colocate_with(anchor):
            local = [GraphKeys.LOCAL_VARIABLES]
            self._local_step = state.Variable(0, False, local, name="sync_rep_local_step", dtype=dtype)
        self.local_step_init_op = state.assign(self._local_step, global_step)
        self.ready_for_local_init_op = state.report_uninitialized_variables(state.global_variables())
        with name_scope(None, self._name):
            handed, means, starts = zip(*(self._accumulate(grad, var) for grad, var in pairs))
            with device(global_step.device), name_scope(""):
                update = self._opt.apply_gradients(list(zip(means, (var for _, var in pairs))), global_step)
                self._tokens = FIFOQueue(-1, dtype, (), name="sync_token_q", shared_name="sync_token_q")
                with control_dependencies([each for each in handed if each is not None]):
                    token = self._tokens.dequeue()
                train_op = state.assign(self._local_step, token)
                self._chief_queue_runner = self._chief_runner(update)
            self.chief_init_op = basic.group(self.local_step_init_op, *(each for each in starts if each is not None))
        return train_op

    def _accumulate(self, grad: Any, var: Any) -> tuple[Any, Any, Any]:
        """The op that hands in a gradient, the workers' mean, and the op that sets the accumulator's step."""
        if grad is None:
            return None, None, None
        shared_name, step, count = f"{var.name}/grad_accum", self._local_step, self._replicas_to_aggregate
        with device(var.device):
            if isinstance(grad, IndexedSlices):
                sparse = SparseConditionalAccumulator(grad.dtype, (), shared_name)
                handed = sparse.apply_indexed_slices_grad(grad, step)
                return handed, sparse.take_indexed_slices_grad(count), sparse.set_global_step(self._global_step)
            dense = ConditionalAccumulator(grad.dtype, var.shape, shared_name)
            return dense.apply_grad(grad, step), dense.take_grad(count), dense.set_global_step(self._global_step)

    def _give_tokens(self, count: int) -> Operation:
        return self._tokens.enqueue_many([arrays.fill([count], self._global_step)])

    def _chief_runner(self, update: Operation) -> QueueRunner:
        with control_dependencies([update]):
            sync = self._give_tokens(max(self._total_num_replicas, self._replicas_to_aggregate))
        if self._variable_averages is not None:
            with control_dependencies([sync]):
                sync = self._variable_averages.apply(self._variables_to_average)
        # A runner closes its queue when it stops, and the other workers may still need that of the tokens.
        return QueueRunner(FIFOQueue(1, dtypes.int32, (), name="dummy_queue", shared_name="dummy_queue"), [sync])

    def get_chief_queue_runner(self) -> QueueRunner:
        """The thread that the chief must start."""
        if self._chief_queue_runner is None:
            raise ValueError("Should be called after apply_gradients().")
        return self._chief_queue_runner

    def get_init_tokens_op(self, num_tokens: int = -1) -> Operation:
        """The op with which the chief gives out the first tokens, by default `replicas_to_aggregate` of them."""
        self.get_chief_queue_runner()
        needed = self._replicas_to_aggregate - self._total_num_replicas
        if num_tokens == -1:
            num_tokens = self._replicas_to_aggregate
        elif num_tokens < needed:
            raise ValueError(f"Too few tokens to finish the first step: {num_tokens} (given) vs {needed} (needed)")
        with device(self._global_step.device), name_scope(""):
            return self._give_tokens(num_tokens) if num_tokens > 0 else basic.no_op("no_init_tokens")

    def get_slot(self, *args: Any, **kwargs: Any) -> Any:
        """That of the wrapped optimizer."""
        return self._opt.get_slot(*args, **kwargs)

    def get_slot_names(self) -> list[str]:
        """Those of the wrapped optimizer."""
        return self._opt.get_slot_names()

    def variables(self) -> list[Any]:
        """Those of the wrapped optimizer."""
        return self._opt.variables()

    def make_session_run_hook(self, is_chief: bool, num_tokens: int = -1) -> SessionRunHook:
        """The hook that each worker's monitored session needs."""
        return _SyncHook(self, is_chief, num_tokens)


class _SyncHook(SessionRunHook):
    def __init__(self, optimizer: SyncReplicasOptimizer, is_chief: bool, num_tokens: int) -> None:
        self._optimizer, self._is_chief, self._num_tokens = optimizer, is_chief, num_tokens

    def begin(self) -> None:
        self._runner = self._optimizer.get_chief_queue_runner()
        if self._is_chief:
            self._first_tokens = self._optimizer.get_init_tokens_op(self._num_tokens)

    def after_create_session(self, session: Any, coord: Any) -> None:
        optimizer = self._optimizer
        if complaint := why_not_ready(optimizer.ready_for_local_init_op, session):
            raise RuntimeError(f"Init operations did not make model ready for SyncReplicasOptimizer. {complaint}")
        session.run(optimizer.chief_init_op if self._is_chief else optimizer.local_step_init_op)
        if self._is_chief:
            session.run(self._first_tokens)
            self._runner.create_threads(session, coord, daemon=True, start=True)
