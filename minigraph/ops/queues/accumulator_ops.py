"""The ops of accumulators, and an accumulator as a session holds it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigraph.framework import DType, Operation, TensorShape, dtypes, errors
from minigraph.framework.shapes import unknown_shape
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeAttr, host_op, scalar
from minigraph.ops.core.hosting import require
from minigraph.ops.core.resources import Resource, resolve, resource_op, wait_for
from minigraph.ops.core.signature import InputType

_TYPES: dict[str, InputType] = {
    "handle": dtypes.resource,
    "num_required": dtypes.int32,
    **dict.fromkeys(["local_step", "new_global_step", "gradient_indices", "gradient_shape"], dtypes.int64),
    **dict.fromkeys(["gradient", "gradient_values"], TypeAttr("dtype")),
}


class Accumulator(Resource):
    """A subclass's `_add` and `_result` work on `_sum`, which is None while nothing has been added."""

    def __init__(self, dtype: DType, shape: TensorShape, reduction_type: str) -> None:
        self._dtype, self._shape, self._averages = dtype, shape, reduction_type == "MEAN"
        self._changed = threading.Condition()
        self._sum: Any = None
        self._is_released = False
        self.count = self.global_step = 0

    def _add(self, *gradient: Any) -> None:
        raise NotImplementedError

    def _result(self) -> list[Array]:
        raise NotImplementedError

    def _check_type(self, dtype: DType) -> None:
        require(dtype is self._dtype, f"The accumulator holds {self._dtype.name}, not {dtype.name}.")

    def apply(self, local_step: int, values: Array, *others: Any) -> None:
        self._check_type(dtypes.as_dtype(values.dtype))
        with self._changed:
            if local_step >= self.global_step:
                self._add(values, *others)
                self.count += 1
                self._changed.notify_all()

    def take(self, wanted: int, dtype: DType) -> list[Array]:
        self._check_type(dtype)
        require(wanted > 0, f"Argument num_required must be positive, but was {wanted}")

        def is_ready() -> bool:
            return self.count >= wanted or self._is_released

        def wait(seconds: float | None) -> bool:
            with self._changed:
                return self._changed.wait_for(is_ready, seconds)

        while True:
            with self._changed:
                if self._is_released:
                    raise errors.CancelledError(None, None, "TakeGrad operation was cancelled")
                if is_ready():
                    result = self._result()
                    self._sum, self.count, self.global_step = None, 0, self.global_step + 1
                    return result
            wait_for(wait, f"{wanted} gradients")

    def release(self) -> None:
        with self._changed:
            self._is_released = True
            self._changed.notify_all()


class DenseAccumulator(Accumulator):
    def _add(self, *gradient: Any) -> None:
        (values,) = gradient
        wanted = self._shape if self._sum is None else TensorShape(self._sum.shape)
        require(wanted.is_compatible_with(values.shape), f"Shape mismatch: expected {wanted}, got {values.shape}")
        self._sum = values.copy() if self._sum is None else self._sum + values

    def _result(self) -> list[Array]:
        return [np.asarray(self._sum / self.count if self._averages else self._sum, self._dtype.numpy_dtype)]


def _merged(first: Sequence[int], second: Sequence[int]) -> tuple[list[int], list[int], list[int]]:
    """Merges two lists that are taken to be sorted. Also gives the place in the result of each item of either."""
    merged: list[int] = []
    left: list[int] = []
    right: list[int] = []
    while len(left) < len(first) or len(right) < len(second):
        heads = [(items[len(at)], at) for items, at in ((first, left), (second, right)) if len(at) < len(items)]
        least = min(index for index, _ in heads)
        for index, places in heads:
            if index == least:
                places.append(len(merged))
        merged.append(least)
    return merged, left, right


class SparseAccumulator(Accumulator):
    def _check(self, values: Array, indices: Array, dense_shape: Array | None) -> None:
        if dense_shape is not None:
            given = dense_shape.ravel().tolist()
            sizes = self._shape.sizes or ()
            fits = len(sizes) <= len(given) and all(a in (None, b) for a, b in zip(sizes, given))
            require(fits, f"Shape mismatch: expected shape {self._shape}, got {given}")
        require(indices.ndim == 1, f"Input indices should be vector but received shape: {indices.shape}")
        require(values.ndim > 0, "Values cannot be 0-dimensional.")
        require(len(values) == len(indices), f"Expected {len(indices)} non-empty input values, got {len(values)}")
        if (rows := self._shape[0].value if self._shape.rank else None) is not None:
            require(bool(np.all(indices < rows)), f"Shape mismatch: the index of a slice exceeds the {rows} rows.")
        row = self._shape[1:] if self._sum is None else TensorShape(self._sum[1].shape[1:])
        fits = row.is_compatible_with(values.shape[1:]) or (self._sum is None and self._shape.rank == 0)
        require(fits, f"Shape mismatch: expected slices of shape {row}, got {values.shape[1:]}")

    def _add(self, *gradient: Any) -> None:
        values, indices, _ = gradient
        self._check(*gradient)
        old_indices, old_values, old_counts = self._sum or ([], values[:0], 0)
        merged, old, new = _merged(old_indices, indices.tolist())
        total, counts = np.zeros((len(merged), *values.shape[1:]), values.dtype), np.zeros(len(merged), np.int64)
        total[old], counts[old] = old_values, old_counts
        total[new] += values
        counts[new] += 1
        self._sum = merged, total, counts

    def _result(self) -> list[Array]:
        indices, values, counts = self._sum
        if self._averages:
            values = (values.T / counts).T.astype(values.dtype)
        rows = self._shape[0].value if self._shape.rank else None
        return [np.array(indices, np.int64), values, np.array([-1 if rows is None else rows, *values.shape[1:]])]


@resource_op("ResourceConditionalAccumulator")
def dense_accumulator(
    *, dtype: DType, shape: TensorShape, container: str = "", shared_name: str = "", reduction_type: str = "MEAN"
) -> Accumulator:
    return DenseAccumulator(dtype, shape, reduction_type)


@resource_op("SparseConditionalAccumulator")
def sparse_accumulator(
    *, dtype: DType, shape: TensorShape, container: str = "", shared_name: str = "", reduction_type: str = "MEAN"
) -> Accumulator:
    return SparseAccumulator(dtype, shape, reduction_type)


@host_op("ResourceAccumulatorApplyGradient", out=None, types=_TYPES, ranks={"local_step": 0})
def apply_dense(handle: Array, local_step: Array, gradient: Array) -> None:
    resolve(handle, DenseAccumulator).apply(int(local_step), gradient)


@host_op("SparseAccumulatorApplyGradient", out=None, types=_TYPES, ranks={"local_step": 0})
def apply_sparse(
    handle: Array,
    local_step: Array,
    gradient_indices: Array,
    gradient_values: Array,
    gradient_shape: Array,
    *,
    has_known_shape: bool,
) -> None:
    dense_shape = gradient_shape if has_known_shape else None
    resolve(handle, SparseAccumulator).apply(int(local_step), gradient_values, gradient_indices, dense_shape)


def _declared_shape(op: Operation) -> TensorShape:
    return TensorShape(op.inputs[0].op.attrs.get("shape"))


@host_op("ResourceAccumulatorTakeGradient", out="dtype", types=_TYPES, ranks={"num_required": 0}, shape=_declared_shape)
def take_dense(handle: Array, num_required: Array, *, dtype: DType) -> Array:
    return resolve(handle, DenseAccumulator).take(int(num_required), dtype)[0]


@host_op(
    "SparseAccumulatorTakeGradient",
    out=[dtypes.int64, "dtype", dtypes.int64],
    types=_TYPES,
    ranks={"num_required": 0},
    shape=lambda op: [unknown_shape(1), unknown_shape(_declared_shape(op).rank or None), unknown_shape(1)],
)
def take_sparse(handle: Array, num_required: Array, *, dtype: DType) -> list[Array]:
    return resolve(handle, SparseAccumulator).take(int(num_required), dtype)


def _count(handle: Array) -> np.int32:
    return np.int32(resolve(handle, Accumulator).count)


def _set_step(handle: Array, new_global_step: Array) -> None:
    resolve(handle, Accumulator).global_step = int(new_global_step)


# Graph files have one spelling for dense accumulators, and another for sparse ones.
_PREFIXES = ("Resource", "")
COUNT = {
    prefix: host_op(f"{prefix}AccumulatorNumAccumulated", out=dtypes.int32, types=_TYPES, shape=scalar)(_count)
    for prefix in _PREFIXES
}
SET_STEP = {
    prefix: host_op(f"{prefix}AccumulatorSetGlobalStep", out=None, types=_TYPES, ranks={"new_global_step": 0})(
        _set_step
    )
    for prefix in _PREFIXES
}
