"""Recurrent networks that loop over time in the graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.api.nn.rnn_cell.base import batched_zeros, check_cell
from minigraph.framework import TensorShape, constant, control_dependencies, convert_to_tensor, is_tensor, nest
from minigraph.ops import arrays, maths
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.basic import identity
from minigraph.ops.control import TensorArray, while_loop
from minigraph.ops.debugging import Assert
from minigraph.ops.state import variable_scope


def swap_time_and_batch(x: Any) -> Any:
    if x.shape.rank is None:
        return arrays.transpose(x, arrays.concat([[1, 0], maths.range(2, arrays.rank(x))], 0))
    return x if x.shape.rank < 2 else arrays.transpose(x, [1, 0, *range(2, x.shape.rank)])


def first_state(cell: Any, initial_state: Any, batch_size: Any, dtype: Any) -> Any:
    if initial_state is not None:
        return initial_state
    if not dtype:
        raise ValueError("If there is no initial_state, you must give a dtype.")
    if hasattr(cell, "get_initial_state"):
        return cell.get_initial_state(inputs=None, batch_size=batch_size, dtype=dtype)
    return cell.zero_state(batch_size, dtype)


def shared_size(tensors: list[Any], axis: int, meaning: str) -> Any:
    """The size that all the tensors have along an axis: a number, if the graph knows it for any of them."""
    known = {x.shape.as_list()[axis] for x in tensors if x.shape.rank is not None} - {None}
    if len(known) > 1:
        raise ValueError(f"{meaning} is not the same for all the elements in the input: {sorted(known)}.")
    return known.pop() if known else size_along(tensors[0], axis)


def check_widths(inputs: list[Any], leading_axes: int) -> None:
    for x in inputs:
        if not x.shape.with_rank_at_least(leading_axes)[leading_axes:].is_fully_defined():
            raise ValueError(f"Input size (depth of inputs) must be known to the graph, but the shape is {x.shape}.")


def as_lengths(sequence_length: Any) -> Any:
    lengths = maths.cast(sequence_length, "int32")
    if lengths.shape.rank not in (None, 1):
        raise ValueError(f"sequence_length must be a vector of length batch_size, but saw shape: {lengths.shape}")
    return lengths


def unless_finished(is_finished: Any, old: Any, new: Any) -> Any:
    """The old rows for the examples that have ended. Scalars and tensor arrays have no rows, and are always new."""

    def choose(before: Any, after: Any) -> Any:
        if isinstance(after, TensorArray) or (after := convert_to_tensor(after)).shape.rank == 0:
            return after
        chosen = arrays.where(is_finished, before, after)
        chosen.set_shape(after.shape)
        return chosen

    nest.assert_same_structure(old, new, check_types=False)
    return nest.pack_sequence_as(new, [*map(choose, nest.flatten(old), nest.flatten(new))])


def masked_step(cell: Any, inputs: Any, state: Any, is_finished: Any) -> tuple[Any, Any]:
    """One step, in which an example that has ended keeps its state and puts out zeros."""
    output, following = cell(inputs, state)
    zeros = nest.map_structure(arrays.zeros_like, output)
    return unless_finished(is_finished, zeros, output), unless_finished(is_finished, state, following)


def _output_type(dtype: Any, state: Any) -> Any:
    if dtype is not None:
        return dtype
    found = {each.dtype.base_dtype for each in nest.flatten(state)}
    if len(found) != 1:
        raise ValueError(f"Give a dtype: it cannot be told from a state of the types {sorted(x.name for x in found)}.")
    return found.pop()


def loop_over_time(cell: Any, inputs: Any, state: Any, lengths: Any, dtype: Any, **hints: Any) -> tuple[Any, Any]:
    flat = nest.flatten(inputs)
    check_widths(flat, 2)
    steps, batch_size = shared_size(flat, 0, "The number of time steps"), shared_size(flat, 1, "Batch_size")
    batch_shape = TensorShape([None if is_tensor(batch_size) else batch_size])
    sizes = [TensorShape(None if is_tensor(size) else size) for size in nest.flatten(cell.output_size)]
    outputs = [TensorArray(dtype, steps, element_shape=batch_shape.concatenate(size)) for size in sizes]
    rows = [TensorArray(x.dtype, steps, element_shape=x.shape[1:]).unstack(x) for x in flat]
    end = steps if lengths is None else maths.minimum(steps, maths.maximum(1, maths.reduce_max(lengths)))

    def advance(time: Any, written: Any, state: Any) -> Any:
        now = nest.pack_sequence_as(inputs, [each.read(time) for each in rows])
        output, state = cell(now, state) if lengths is None else masked_step(cell, now, state, time >= lengths)
        return time + 1, [array.write(time, y) for array, y in zip(written, nest.flatten(output), strict=True)], state

    start = (constant(0, name="time"), outputs, state)
    _, outputs, state = while_loop(lambda time, *_: time < end, advance, start, maximum_iterations=steps, **hints)
    stacked = [array.stack() for array in outputs]
    for each, size in zip(stacked, sizes):
        each.set_shape(TensorShape([None if is_tensor(steps) else steps]).concatenate(batch_shape).concatenate(size))
    return nest.pack_sequence_as(cell.output_size, stacked), state


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    """Runs a cell along inputs of the shape `[batch, time, ...]`, and gives its outputs and its last state.

    Past an example's `sequence_length`, its outputs are zero and its state stays.
    """
    check_cell(cell)
    with variable_scope(scope or "rnn"):
        inputs = nest.map_structure(convert_to_tensor, inputs)
        if not time_major:
            inputs = nest.map_structure(swap_time_and_batch, inputs)
        check_widths(nest.flatten(inputs), 2)
        batch_size = shared_size(nest.flatten(inputs), 1, "Batch_size")
        state = first_state(cell, initial_state, batch_size, dtype)
        lengths = None if sequence_length is None else as_lengths(sequence_length)
        if lengths is not None:
            found = arrays.shape(lengths)
            message = ["Expected one sequence_length for each of", batch_size, "examples, but saw the shape", found]
            with control_dependencies([Assert(maths.reduce_all(maths.equal(found, batch_size)), message)]):
                lengths = identity(lengths, "CheckSeqLen")
        hints = {"parallel_iterations": parallel_iterations or 32, "swap_memory": swap_memory}
        outputs, state = loop_over_time(cell, inputs, state, lengths, _output_type(dtype, state), **hints)
        return outputs if time_major else nest.map_structure(swap_time_and_batch, outputs), state


def reversed_in_time(sequences: Any, lengths: Any, time_axis: int) -> Any:
    if lengths is None:
        return nest.map_structure(lambda x: arrays.reverse(x, [time_axis]), sequences)
    return nest.map_structure(lambda x: arrays.reverse_sequence(x, lengths, time_axis, 1 - time_axis), sequences)


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """Two `dynamic_rnn`s, of which the second starts at each example's end. Gives both outputs, and both states."""
    check_cell(cell_fw, "cell_fw")
    check_cell(cell_bw, "cell_bw")
    options, time_axis = (dtype, parallel_iterations, swap_memory, time_major), 0 if time_major else 1
    with variable_scope(scope or "bidirectional_rnn"):
        with variable_scope("fw") as own:
            forward, state_fw = dynamic_rnn(cell_fw, inputs, sequence_length, initial_state_fw, *options, own)
        with variable_scope("bw") as own:
            inputs = reversed_in_time(inputs, sequence_length, time_axis)
            backward, state_bw = dynamic_rnn(cell_bw, inputs, sequence_length, initial_state_bw, *options, own)
    return (forward, reversed_in_time(backward, sequence_length, time_axis)), (state_fw, state_bw)


def raw_rnn(
    cell: Any,
    loop_fn: Callable[..., Any],
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    """A recurrent network whose next input may depend on its output. Gives tensor arrays, the state and `loop_state`.

    `loop_fn(time, output, state, loop_state)` returns which examples have finished, the next input, the next state,
    what to emit, and the next `loop_state`. Its first call gets None for all but the time, and emits None or one
    example's worth, as a pattern.
    """
    check_cell(cell)
    if not callable(loop_fn):
        raise TypeError("loop_fn must be a callable")
    with variable_scope(scope or "rnn"):
        time = constant(0)
        is_finished, inputs, state, pattern, carried = loop_fn(time, None, None, None)
        inputs = nest.map_structure(convert_to_tensor, inputs)
        batch_size = shared_size(nest.flatten(inputs), 0, "Batch_size")
        nest.assert_same_structure(state, cell.state_size)
        state = nest.map_structure(convert_to_tensor, state)
        if pattern is None:
            pattern = cell.output_size
            zeros = nest.flatten(batched_zeros(pattern, batch_size, nest.flatten(state)[0].dtype.base_dtype))
        else:
            zeros = [
                batched_zeros(x.shape if x.shape.is_fully_defined() else arrays.shape(x), batch_size, x.dtype)
                for x in nest.flatten(pattern)
            ]
        emitted = [TensorArray(x.dtype, 0, dynamic_size=True, element_shape=x.shape) for x in zeros]

        def advance(time: Any, is_finished: Any, inputs: Any, emitted: Any, state: Any, carried: Any) -> Any:
            ends, inputs, following, output, to_carry = loop_fn(time + 1, *cell(inputs, state), carried)
            output = unless_finished(is_finished, nest.pack_sequence_as(pattern, zeros), output)
            emitted = [array.write(time, y) for array, y in zip(emitted, nest.flatten(output))]
            state, carried = unless_finished(is_finished, state, following), carried if to_carry is None else to_carry
            return time + 1, maths.logical_or(is_finished, ends), inputs, emitted, state, carried

        *_, emitted, state, last_carried = while_loop(
            lambda _, is_finished, *rest: maths.logical_not(maths.reduce_all(is_finished)),
            advance,
            [time, is_finished, inputs, emitted, state, 0 if carried is None else carried],
            parallel_iterations=parallel_iterations or 32,
            swap_memory=swap_memory,
        )
        return nest.pack_sequence_as(pattern, emitted), state, None if carried is None else last_carried
