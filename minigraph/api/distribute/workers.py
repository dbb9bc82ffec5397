"""Data parallelism across the ranks of an MPI job."""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.distribute.extended import StrategyExtended
from minigraph.api.distribute.reductions import ReduceOp, as_reduce_op
from minigraph.api.distribute.strategies import MirroredStrategy
from minigraph.api.distribute.values import Mirrored
from minigraph.api.distribute.variables import MirroredVariable
from minigraph.framework import (
    IndexedSlices,
    Tensor,
    convert_to_tensor,
    convert_to_tensor_or_indexed_slices,
    dtypes,
    job,
    name_scope,
    nest,
    replicas,
)
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, maths
from minigraph.ops.distributed import ranks


class CollectiveCommunication(enum.Enum):
    """A hint without effect: MPI chooses its own algorithms."""

    AUTO = "AUTO"
    RING = "RING"
    NCCL = "NCCL"


def _label(x: Tensor) -> str:
    return "an eager tensor" if x.is_eager else x.op.name


class _WorkersExtended(StrategyExtended):
    def __init__(self, strategy: Any, devices: Sequence[str]) -> None:
        super().__init__(strategy, devices, devices)
        self._worker, self._worker_count = job.place()
        self.should_checkpoint = self.should_save_summary = self._worker == 0

    def _of_all_workers(self, parts: Sequence[Any]) -> Sequence[Any]:
        if self._worker_count == 1:
            return parts
        own = convert_to_tensor(parts[0])
        stacked = ranks.stack_across_ranks(own, self._worker_count, self._worker, _label(own))
        return arrays.unstack(stacked, self._worker_count)


class MultiWorkerMirroredStrategy(MirroredStrategy):
    """One replica, and a copy of each variable, in each rank of the job. Without `mpiexec` there is one rank.

    Every rank must build the same graph, and run the steps that combine the replicas in the same order.
    """

    def __init__(
        self,
        communication: CollectiveCommunication = CollectiveCommunication.AUTO,
        cluster_resolver: Any = None,
        communication_options: Any = None,
    ) -> None:
        CollectiveCommunication(communication)
        if cluster_resolver is not None or (job.has_tf_cluster() and not job.is_launched()):
            raise NotImplementedError(
                "The workers are the ranks of an MPI job, not those of a cluster_resolver or of TF_CONFIG. "
                "Launch the script with: mpiexec -n N python SCRIPT"
            )
        super().__init__()
        self.extended = _WorkersExtended(self, self.extended.worker_devices)

    def _create_variable(self, create: Callable[..., Any], **arguments: Any) -> Any:
        given, extended = arguments.get("initial_value"), self.extended

        def of_first_rank() -> Tensor:
            own = convert(given() if callable(given) else given, arguments.get("dtype"))
            if own.dtype is dtypes.string:
                return own
            return ranks.from_first_rank(own, extended._worker_count, extended._worker, _label(own))

        # A slot starts from a constant or from its variable, so it is equal already.
        if extended._worker_count > 1 and given is not None and replicas.variable_models.top() is None:
            arguments["initial_value"] = of_first_rank
        return super()._create_variable(create, **arguments)

    def _sum(self, x: Tensor) -> Tensor:
        return ranks.sum_across_ranks(x, self.num_replicas_in_sync, _label(x))

    def _concat(self, x: Tensor) -> Tensor:
        return ranks.concat_across_ranks(x, self.num_replicas_in_sync, self.extended._worker, _label(x))

    def _own(self, value: Any) -> Any:
        return convert_to_tensor_or_indexed_slices(self.extended._one_for_each_replica(value)[0])

    def _reduced(self, how: ReduceOp, axis: Any, value: Any) -> Any:
        own = self._own(value)
        if how is ReduceOp.MEAN and axis is None and isinstance(value, Mirrored | MirroredVariable):
            return own
        count = self.num_replicas_in_sync if how is ReduceOp.MEAN else None
        if isinstance(own, IndexedSlices) and axis is None:
            values = self._concat(own.values)
            return IndexedSlices(
                maths.div(values, count) if count else values, self._concat(own.indices), own.dense_shape
            )
        if axis is None:
            return maths.div(self._sum(own), count) if count else self._sum(own)
        total = self._sum(maths.reduce_sum(own, axis))
        if not count:
            return total
        if not isinstance(axis, int):
            raise TypeError(f"The axis of a MEAN reduction must be an integer, not {axis!r}.")
        return maths.truediv(total, maths.cast(self._sum(arrays.shape(own, out_type=dtypes.int64)[axis]), total.dtype))

    def reduce(self, reduce_op: ReduceOp | str, value: Any, axis: Any = None) -> Any:
        if self.num_replicas_in_sync == 1:
            return super().reduce(reduce_op, value, axis)
        self.extended._require_cross_replica("A reduction")
        with name_scope("Reduce"):
            return nest.map_structure(functools.partial(self._reduced, as_reduce_op(reduce_op), axis), value)

    def gather(self, value: Any, axis: int) -> Any:
        if self.num_replicas_in_sync == 1:
            return super().gather(value, axis)
        self.extended._require_cross_replica("Gathering")

        def joined(leaf: Any) -> Tensor:
            own = convert_to_tensor(self._own(leaf))
            if axis == 0:
                return self._concat(own)
            if own.shape.rank is None or not -own.shape.rank <= axis < own.shape.rank:
                raise ValueError(f"Cannot gather along axis {axis} of a tensor of shape {own.shape}.")
            swap = list(range(own.shape.rank))
            swap[0], swap[axis] = swap[axis], 0
            return arrays.transpose(self._concat(arrays.transpose(own, swap)), swap)

        return nest.map_structure(joined, value)
