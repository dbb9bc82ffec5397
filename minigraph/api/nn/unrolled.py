"""Recurrent networks that have ops of their own for each step in time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.api.nn.recurrent import as_lengths, check_widths, first_state, masked_step, reversed_in_time, shared_size
from minigraph.api.nn.rnn_cell.base import check_cell
from minigraph.framework import control_dependencies, convert_to_tensor, nest
from minigraph.ops import arrays
from minigraph.ops.basic import identity
from minigraph.ops.state import variable_scope


def _check_steps(inputs: Any) -> None:
    if not nest.is_nested(inputs):
        raise TypeError("inputs must be a sequence, with an item for each step in time.")
    if not inputs:
        raise ValueError("inputs must not be empty")


def static_rnn(
    cell: Any,
    inputs: Sequence[Any],
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    """Runs a cell along a list of batches, and gives a list of its outputs, and its last state. See `dynamic_rnn`."""
    check_cell(cell)
    _check_steps(inputs)
    with variable_scope(scope or "rnn") as own:
        first = [convert_to_tensor(x) for x in nest.flatten(inputs[0])]
        check_widths(first, 1)
        state = first_state(cell, initial_state, shared_size(first, 0, "Batch_size"), dtype)
        lengths = None if sequence_length is None else as_lengths(sequence_length)
        outputs = []
        for time, now in enumerate(inputs):
            if time == 1:
                own.reuse_variables()
            output, state = cell(now, state) if lengths is None else masked_step(cell, now, state, time >= lengths)
            outputs.append(output)
        return outputs, state


def static_state_saving_rnn(
    cell: Any, inputs: Sequence[Any], state_saver: Any, state_name: Any, sequence_length: Any = None, scope: Any = None
) -> tuple[list[Any], Any]:
    """A `static_rnn` from `state_saver.state(name)`, whose last results run `state_saver.save_state(name, value)`."""
    names, sizes = nest.flatten(state_name), cell.state_size
    if nest.is_nested(state_name) != nest.is_nested(sizes) or len(names) != len(nest.flatten(sizes)):
        raise ValueError(f"state_name {state_name!r} must have a name for each part of the state {sizes}.")
    state = nest.pack_sequence_as(sizes, [state_saver.state(name) for name in names])
    outputs, state = static_rnn(cell, inputs, state, sequence_length=sequence_length, scope=scope)
    with control_dependencies([state_saver.save_state(*pair) for pair in zip(names, nest.flatten(state))]):
        outputs[-1] = nest.map_structure(identity, outputs[-1])
        return outputs, nest.map_structure(identity, state)


def reversed_steps(steps: Sequence[Any], lengths: Any) -> list[Any]:
    if lengths is None:
        return list(reversed(steps))
    joined = [arrays.stack(list(sequence)) for sequence in zip(*map(nest.flatten, steps))]
    parts = map(arrays.unstack, reversed_in_time(joined, lengths, 0))
    return [nest.pack_sequence_as(steps[0], step) for step in zip(*parts)]


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Sequence[Any],
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any, Any]:
    """A `static_rnn` in each direction. Gives their outputs side by side, and the two last states."""
    check_cell(cell_fw, "cell_fw")
    check_cell(cell_bw, "cell_bw")
    _check_steps(inputs)
    with variable_scope(scope or "bidirectional_rnn"):
        with variable_scope("fw") as own:
            forward, state_fw = static_rnn(cell_fw, inputs, initial_state_fw, dtype, sequence_length, own)
        with variable_scope("bw") as own:
            inputs = reversed_steps(inputs, sequence_length)
            backward, state_bw = static_rnn(cell_bw, inputs, initial_state_bw, dtype, sequence_length, own)
    backward = reversed_steps(backward, sequence_length)
    return nest.map_structure(lambda *both: arrays.concat(both, -1), forward, backward), state_fw, state_bw
