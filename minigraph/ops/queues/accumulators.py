"""Accumulators: they add up the gradients of several steps, and drop those that are stale."""

from __future__ import annotations

from typing import Any, NamedTuple

from minigraph.framework import IndexedSlices, Operation, Tensor, TensorShape, as_dtype, dtypes
from minigraph.framework.conversion import convert
from minigraph.ops import maths
from minigraph.ops.queues import accumulator_ops as ops


class SparseGradient(NamedTuple):
    indices: Tensor
    values: Tensor
    shape: Tensor


def _step(value: Any) -> Any:
    return maths.cast(convert(value), dtypes.int64)


def _checked(reduction_type: str) -> str:
    if reduction_type not in ("MEAN", "SUM"):
        raise ValueError(f"reduction_type must be 'MEAN' or 'SUM', not {reduction_type!r}.")
    return reduction_type


class ConditionalAccumulatorBase:
    """A gradient counts if its `local_step` is at least the accumulator's step, to which each take adds one."""

    _op_prefix = "Resource"

    def __init__(self, dtype: Any, shape: Any, accumulator_ref: Tensor) -> None:
        self.dtype, self.accumulator_ref = as_dtype(dtype).base_dtype, accumulator_ref
        self.name = accumulator_ref.op.name.rpartition("/")[2]
        self._shape = TensorShape(shape)

    def num_accumulated(self, name: str | None = None) -> Tensor:
        """How many gradients have counted since the last take."""
        return ops.COUNT[self._op_prefix](self.accumulator_ref, name or f"{self.name}_NumAccumulated")

    def set_global_step(self, new_global_step: Any, name: str | None = None) -> Operation:
        """An op that sets the accumulator's step."""
        return ops.SET_STEP[self._op_prefix](self.accumulator_ref, _step(new_global_step), name)


class ConditionalAccumulator(ConditionalAccumulatorBase):
    """Gives the "MEAN" or the "SUM" of dense gradients."""

    def __init__(
        self,
        dtype: Any,
        shape: Any = None,
        shared_name: str | None = None,
        name: str = "conditional_accumulator",
        reduction_type: str = "MEAN",
    ) -> None:
        handle = ops.dense_accumulator(dtype, shape, None, shared_name, _checked(reduction_type), name)
        super().__init__(dtype, shape, handle)

    def apply_grad(self, grad: Any, local_step: Any = 0, name: str | None = None) -> Operation:
        """An op that adds a gradient, unless it is stale."""
        grad = convert(grad, self.dtype)
        grad.shape.assert_is_compatible_with(self._shape)
        return ops.apply_dense(self.accumulator_ref, _step(local_step), grad, name)

    def take_grad(self, num_required: Any, name: str | None = None) -> Tensor:
        """The result of all the gradients, once there are at least `num_required`. It empties the accumulator."""
        return ops.take_dense(self.accumulator_ref, num_required, self.dtype, name)


class SparseConditionalAccumulator(ConditionalAccumulatorBase):
    """Adds up slices whose indices are sorted. The "MEAN" of a row is over the gradients that have that row."""

    _op_prefix = ""

    def __init__(
        self,
        dtype: Any,
        shape: Any = None,
        shared_name: str | None = None,
        name: str = "sparse_conditional_accumulator",
        reduction_type: str = "MEAN",
    ) -> None:
        handle = ops.sparse_accumulator(dtype, shape, None, shared_name, _checked(reduction_type), name)
        super().__init__(dtype, shape, handle)

    def apply_grad(
        self, grad_indices: Any, grad_values: Any, grad_shape: Any = None, local_step: Any = 0, name: str | None = None
    ) -> Operation:
        """An op that adds a gradient, unless it is stale."""
        indices, shape = (maths.cast(x, dtypes.int64) for x in (grad_indices, [] if grad_shape is None else grad_shape))
        values = convert(grad_values, preferred_dtype=self.dtype)
        return ops.apply_sparse(
            self.accumulator_ref, _step(local_step), indices, values, shape, grad_shape is not None, name
        )

    def apply_indexed_slices_grad(self, grad: Any, local_step: Any = 0, name: str | None = None) -> Operation:
        """`apply_grad` for `IndexedSlices`."""
        return self.apply_grad(grad.indices, grad.values, grad.dense_shape, local_step, name)

    def take_grad(self, num_required: Any, name: str | None = None) -> SparseGradient:
        """The result of all the gradients, once there are at least `num_required`. It empties the accumulator."""
        return SparseGradient(*ops.take_sparse(self.accumulator_ref, num_required, self.dtype, name))

    def take_indexed_slices_grad(self, num_required: Any, name: str | None = None) -> IndexedSlices:
        """`take_grad` as `IndexedSlices`."""
        indices, values, shape = self.take_grad(num_required, name)
        return IndexedSlices(values, indices, shape)
