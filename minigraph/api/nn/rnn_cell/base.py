"""What all recurrent cells share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from minigraph.api.layers.base import Layer
from minigraph.framework import (
    GraphKeys,
    Tensor,
    TensorShape,
    as_dtype,
    get_collection_ref,
    is_tensor,
    name_scope,
    nest,
)
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.state import PartitionedVariable, get_variable_scope, variable_scope


class LSTMStateTuple(NamedTuple):
    """The memory `c` and the output `h` of an LSTM."""

    c: Any
    h: Any

    @property
    def dtype(self) -> Any:
        if self.c.dtype != self.h.dtype:
            raise TypeError(f"Inconsistent internal state: {self.c.dtype} vs {self.h.dtype}")
        return self.c.dtype


def check_cell(cell: Any, name: str = "cell") -> None:
    """Anything that has a cell's members will do."""
    missing = [member for member in ("output_size", "state_size") if member not in dir(cell)]
    if not hasattr(cell, "zero_state") and not hasattr(cell, "get_initial_state"):
        missing.append("zero_state")
    if not callable(cell):
        missing.append("__call__")
    if missing:
        raise TypeError(f"The argument {name!r} ({cell!r}) is not an RNNCell: it lacks {', '.join(missing)}.")


def batched_shape(batch_size: Any, size: Any) -> Any:
    """The shape of a batch of items whose `size` is a number, a shape or a tensor."""
    if is_tensor(size):
        return arrays.concat([arrays.reshape(each, [-1]) for each in (batch_size, size)], 0)
    sizes = TensorShape(size).as_list()
    if is_tensor(batch_size):
        return arrays.stack([maths.cast(arrays.reshape(batch_size, []), "int32"), *sizes])
    return [int(batch_size), *sizes]


def batched_zeros(sizes: Any, batch_size: Any, dtype: Any) -> Any:
    return nest.map_structure(lambda size: arrays.zeros(batched_shape(batch_size, size), dtype), sizes)


class RNNCell(Layer):
    """One step of a recurrent network: `output, next_state = cell(inputs, state)`.

    A subclass gives `state_size` and `output_size`, and either `call` or `__call__`. What `call` gets with
    `get_variable` becomes the cell's weights.
    """

    @property
    def state_size(self) -> Any:
        """Numbers or shapes, without the batch's axis, nested as the state is."""
        raise NotImplementedError(f"{type(self).__name__} does not define state_size.")

    @property
    def output_size(self) -> Any:
        """Numbers or shapes, without the batch's axis, nested as the output is."""
        raise NotImplementedError(f"{type(self).__name__} does not define output_size.")

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        if scope is not None:
            with variable_scope(scope, custom_getter=self._get_and_list) as opened:
                return super().__call__(inputs, state, scope=opened)
        if "_first_surroundings" not in vars(self):
            self._first_surroundings = variable_scope(get_variable_scope(), custom_getter=self._get_and_list)
        with self._first_surroundings:
            return super().__call__(inputs, state)

    def _get_and_list(self, getter: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        weight = getter(*args, **kwargs)
        first = next(iter(weight)) if isinstance(weight, PartitionedVariable) else weight
        self._list_weight(weight, any(first is each for each in get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)))
        return weight

    def build(self, input_shape: Any) -> None:
        """Leaves the cell unbuilt, so that the first `call` may still make variables."""

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        """A state of zeros."""
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            return batched_zeros(self.state_size, batch_size, dtype)

    def get_initial_state(self, inputs: Tensor | None = None, batch_size: Any = None, dtype: Any = None) -> Any:
        """The state to start from, for the batch size and type that are given or that `inputs` have."""
        if inputs is not None:
            size = size_along(inputs, 0)
            if isinstance(batch_size, int) and isinstance(size, int) and batch_size != size:
                raise ValueError(f"The inputs have the batch size {size}, but batch_size is {batch_size}.")
            if dtype is not None and as_dtype(dtype) != inputs.dtype.base_dtype:
                raise ValueError(f"The inputs have the type {inputs.dtype.name}, but dtype is {as_dtype(dtype).name}.")
            batch_size, dtype = size, inputs.dtype.base_dtype
        if batch_size is None or dtype is None:
            raise ValueError("An initial state needs `inputs`, or else both `batch_size` and `dtype`.")
        return self.zero_state(batch_size, dtype)


class LayerRNNCell(RNNCell):
    """A cell that makes its weights in `build`, as a layer does."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None, *args: Any, **kwargs: Any) -> Any:
        return Layer.__call__(self, inputs, state, *args, scope=scope, **kwargs)

    def _input_width(self, input_shape: Any) -> int:
        if self.dtype is not None and "float" not in self.dtype:
            raise ValueError(f"The cell {self.name} needs floating point inputs, but they are {self.dtype}.")
        width: int | None = TensorShape(input_shape).as_list()[-1]
        if width is None:
            raise ValueError(f"The cell {self.name} needs to know the last size of its inputs' shape {input_shape}.")
        return width
