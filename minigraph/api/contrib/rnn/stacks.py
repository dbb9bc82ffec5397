"""Stacks of bidirectional networks, in which each layer sees both directions of the one before."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.nn.recurrent import bidirectional_dynamic_rnn
from minigraph.api.nn.unrolled import static_bidirectional_rnn
from minigraph.ops import arrays
from minigraph.ops.state import get_variable_scope, variable_scope

Stacked = tuple[Any, tuple[Any, ...], tuple[Any, ...]]


def _stacked(
    layer: Callable[..., Any], inputs: Any, cells: Sequence[Any], states: Sequence[Any], scope: Any
) -> Stacked:
    columns = [*cells, *([None] * len(cells[0] or ()) if each is None else each for each in states)]
    if not all(isinstance(each, list | tuple) and each and len(each) == len(cells[0]) for each in columns):
        raise ValueError("The cells and the initial states of both directions must be lists of one length, not empty.")
    finals = []
    with variable_scope(scope or "stack_bidirectional_rnn"):
        for index, row in enumerate(zip(*columns)):
            with variable_scope(f"cell_{index}"):
                inputs, *both = layer(inputs, *row)
                finals.append(both)
    forward, backward = zip(*finals)
    return inputs, forward, backward


def stack_bidirectional_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> Stacked:
    """Layers of `static_bidirectional_rnn`. Gives the last one's outputs, and the last states in each direction."""

    def layer(inputs: Any, cell_fw: Any, cell_bw: Any, state_fw: Any, state_bw: Any) -> Any:
        # Unlike the dynamic form, this has no scope of its own in the names of the variables.
        options = (dtype, sequence_length, get_variable_scope())
        return static_bidirectional_rnn(cell_fw, cell_bw, inputs, state_fw, state_bw, *options)

    return _stacked(layer, inputs, (cells_fw, cells_bw), (initial_states_fw, initial_states_bw), scope)


def stack_bidirectional_dynamic_rnn(
    cells_fw: Any,
    cells_bw: Any,
    inputs: Any,
    initial_states_fw: Any = None,
    initial_states_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> Stacked:
    """As `stack_bidirectional_rnn`, of `bidirectional_dynamic_rnn`."""

    def layer(inputs: Any, cell_fw: Any, cell_bw: Any, state_fw: Any, state_bw: Any) -> Any:
        options = (dtype, parallel_iterations, swap_memory, time_major)
        outputs, states = bidirectional_dynamic_rnn(
            cell_fw, cell_bw, inputs, sequence_length, state_fw, state_bw, *options
        )
        return arrays.concat(outputs, 2), *states

    return _stacked(layer, inputs, (cells_fw, cells_bw), (initial_states_fw, initial_states_bw), scope)
