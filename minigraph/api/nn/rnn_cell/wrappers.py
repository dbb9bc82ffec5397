"""Cells made of other cells."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from minigraph.api.nn.rnn_cell.base import LSTMStateTuple, RNNCell, batched_shape, check_cell
from minigraph.framework import convert_to_tensor, device, name_scope, nest
from minigraph.ops import arrays, maths, nn
from minigraph.ops.control import TensorArray
from minigraph.ops.core import constant_value
from minigraph.ops.random import random_uniform
from minigraph.ops.random.salting import other_seed
from minigraph.ops.state import variable_scope


class Wrapper(RNNCell):
    """Has the sizes and the first state of the cell that it wraps."""

    def __init__(self, cell: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_cell(cell)
        self.cell = self._cell = self._track_trackable(cell, "cell")

    @property
    def state_size(self) -> Any:
        return self.cell.state_size

    @property
    def output_size(self) -> Any:
        return self.cell.output_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            return self.cell.zero_state(batch_size, dtype)


def _all_but_memory(part: Any) -> Any:
    return LSTMStateTuple(c=False, h=True) if isinstance(part, LSTMStateTuple) else not isinstance(part, TensorArray)


def _choices(visitor: Callable[[Any], Any], structure: Any, choice: Any = None) -> Iterator[tuple[bool, int]]:
    """Whether to drop from each leaf, or from each part that the visitor declines as a whole, and its leaves' count."""
    choice = visitor(structure) if choice is None else choice
    if choice is False or not nest.is_nested(structure):
        yield bool(choice), len(nest.flatten(structure))
        return
    children = nest._children(structure)
    for child, chosen in zip(children, [True] * len(children) if choice is True else nest.flatten(choice), strict=True):
        yield from _choices(visitor, child, None if chosen else False)


def _checked_probability(name: str, value: Any) -> Any:
    with name_scope("DropoutWrapperInit"):
        known = constant_value(tensor := convert_to_tensor(value))
    if known is not None and not 0 <= known <= 1:
        raise ValueError(f"Parameter {name} must be between 0 and 1: {known}")
    return tensor if known is None else float(known)


class DropoutWrapper(Wrapper):
    """Drops from a cell's inputs, outputs and state, but by default not from an LSTM's memory.

    With `variational_recurrent` (Gal and Ghahramani, 2016), one run uses the same masks for all steps and examples.
    """

    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        state_keep_prob: Any = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: int | None = None,
        dropout_state_filter_visitor: Callable[[Any], Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(cell, dtype=dtype, **kwargs)
        if dropout_state_filter_visitor is not None and not callable(dropout_state_filter_visitor):
            raise TypeError("dropout_state_filter_visitor must be callable")
        self._state_visitor, self._seed = dropout_state_filter_visitor or _all_but_memory, seed
        given = {"input": input_keep_prob, "state": state_keep_prob, "output": output_keep_prob}
        self._kept = {role: _checked_probability(f"{role}_keep_prob", value) for role, value in given.items()}
        self._noise: dict[str, list[Any]] = {}
        if variational_recurrent:
            if dtype is None:
                raise ValueError("When variational_recurrent=True, dtype must be provided")
            if self._drops("input") and input_size is None:
                raise ValueError("With variational_recurrent=True, dropping from the inputs needs their input_size.")
            for role, sizes in (("input", input_size), ("state", cell.state_size), ("output", cell.output_size)):
                self._noise[role] = [
                    random_uniform(batched_shape(1, size), seed=self._seed_for(role, index), dtype=dtype)
                    for index, size in enumerate(nest.flatten(sizes) if self._drops(role) else ())
                ]

    @property
    def wrapped_cell(self) -> Any:
        return self.cell

    def _drops(self, role: str) -> bool:
        return not isinstance(self._kept[role], float) or self._kept[role] < 1

    def _seed_for(self, role: str, index: int) -> int | None:
        return other_seed(self._seed, f"{role}_{index}")

    def _dropped(self, role: str, values: Any, visitor: Callable[[Any], Any] = lambda _: True) -> Any:
        if not self._drops(role):
            return values
        leaves, place, kept = nest.flatten(values), 0, self._kept[role]
        for index, (is_chosen, count) in enumerate(_choices(visitor, values)):
            if is_chosen and self._noise:
                leaves[place] = leaves[place] / kept * maths.floor(kept + self._noise[role][place])
            elif is_chosen:
                leaves[place] = nn.dropout(leaves[place], kept, seed=self._seed_for(role, index))
            place += count
        return nest.pack_sequence_as(values, leaves)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        output, state = self.cell(self._dropped("input", inputs), state, scope=scope)
        state = self._dropped("state", state, self._state_visitor)
        return self._dropped("output", output), state


def _sum_of_like(inputs: Any, outputs: Any) -> Any:
    inputs.shape.assert_is_compatible_with(outputs.shape)
    return inputs + outputs


class ResidualWrapper(Wrapper):
    """Adds a cell's inputs to its outputs, or joins them with `residual_fn(inputs, outputs)`."""

    def __init__(self, cell: Any, residual_fn: Callable[[Any, Any], Any] | None = None, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._residual_fn = residual_fn or (lambda *both: nest.map_structure(_sum_of_like, *both))

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        outputs, state = self.cell(inputs, state, scope=scope)
        return self._residual_fn(inputs, outputs), state


class DeviceWrapper(Wrapper):
    """Places a cell's ops on a device."""

    def __init__(self, cell: Any, device: Any, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._device = device

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with device(self._device):
            return super().zero_state(batch_size, dtype)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        with device(self._device):
            return self.cell(inputs, state, scope=scope)


class MultiRNNCell(RNNCell):
    """A stack of cells, each of which takes the output of the one before. Its state is a tuple of theirs."""

    def __init__(self, cells: Sequence[Any], state_is_tuple: bool = True) -> None:
        super().__init__()
        if not cells:
            raise ValueError("Must specify at least one cell for MultiRNNCell.")
        if not nest.is_nested(cells):
            raise TypeError(f"cells must be a list or tuple, but saw: {cells}.")
        if not state_is_tuple and any(nest.is_nested(cell.state_size) for cell in cells):
            raise ValueError("Some cells have tuples of states, which need state_is_tuple=True.")
        self._cells, self._state_is_tuple = cells, state_is_tuple
        for index, cell in enumerate(cells):
            self._track_trackable(cell, f"cell-{index}")

    @property
    def state_size(self) -> Any:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._cells[-1].output_size

    def _of_cells(self, attribute: str) -> list[Any]:
        return list(itertools.chain.from_iterable(getattr(cell, attribute, ()) for cell in self._cells))

    @property
    def trainable_weights(self) -> list[Any]:
        return self._of_cells("trainable_weights") if self.trainable else []

    @property
    def non_trainable_weights(self) -> list[Any]:
        return self._of_cells("non_trainable_weights" if self.trainable else "weights")

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with name_scope(f"{type(self).__name__}ZeroState", values=[batch_size]):
            if self._state_is_tuple:
                return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)
            return super().zero_state(batch_size, dtype)

    def call(self, inputs: Any, state: Any) -> Any:
        if not self._state_is_tuple:
            state = arrays.split(state, [cell.state_size for cell in self._cells], 1)
        elif not nest.is_nested(state):
            raise ValueError(f"Expected state to be a tuple of length {len(self._cells)}, but received: {state}")
        states = []
        for index, cell in enumerate(self._cells):
            with variable_scope(f"cell_{index}"):
                inputs, following = cell(inputs, state[index])
                states.append(following)
        return inputs, tuple(states) if self._state_is_tuple else arrays.concat(states, 1)
