"""Ways for `replica_device_setter` to choose a variable's task."""

from __future__ import annotations

import hashlib
from typing import Any

from minigraph.framework import Operation, TensorShape, dtypes
from minigraph.ops.state import handle_type


class RandomStrategy:
    """Chooses by a hash of the op's name, so that every worker chooses alike."""

    def __init__(self, num_ps_tasks: int, seed: int = 0) -> None:
        self._num_tasks, self._seed = num_ps_tasks, seed

    def __call__(self, op: Operation) -> int:
        return int(hashlib.md5(f"{op.name}_{self._seed}".encode()).hexdigest(), 16) % self._num_tasks


class GreedyLoadBalancingStrategy:
    """Chooses the task whose ops have the least sum of `load_fn(op)` so far."""

    def __init__(self, num_tasks: int, load_fn: Any) -> None:
        self._loads, self._load_fn = [0] * num_tasks, load_fn

    def __call__(self, op: Operation) -> int:
        task = self._loads.index(min(self._loads))
        self._loads[task] += self._load_fn(op)
        return task


def byte_size_load_fn(op: Operation) -> int:
    """The bytes of a variable."""
    if len(op.outputs) != 1:
        raise ValueError(f"The op {op.name} must have a single output.")
    (output,) = op.outputs
    dtype, shape = handle_type(output) if output.dtype is dtypes.resource else (output.dtype, output.shape)
    shape = shape if shape.is_fully_defined() else TensorShape(op.get_attr("shape"))
    shape.assert_is_fully_defined()
    return (shape.num_elements() or 0) * (dtype or output.dtype).size
