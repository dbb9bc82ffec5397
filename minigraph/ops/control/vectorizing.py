"""Functions mapped over a batch. They are loops, which cost little here because they compile."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minigraph.framework import Tensor, TensorShape, executing_eagerly, name_scope, nest
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, autodiff, maths, state
from minigraph.ops.control.functional import map_fn
from minigraph.ops.control.loops import while_loop

__all__ = ["batch_jacobian", "jacobian", "pfor"]


def _result_pattern(loop_fn: Callable[[Tensor], Any]) -> Any:
    """The nest of the types of `loop_fn`'s results, from a call in a loop that never runs."""
    found = []

    def body(index: Tensor) -> Tensor:
        found.append(nest.map_structure(lambda y: None if y is None else convert(y).dtype.base_dtype, loop_fn(index)))
        return index + 1

    with state.variable_scope(state.get_variable_scope(), auxiliary_name_scope=False):
        while_loop(lambda index: index < 0, body, [0])
    return found[0]


def pfor(loop_fn: Callable[[Tensor], Any], iters: Any, parallel_iterations: int | None = None) -> Any:
    """Stacks `loop_fn(i)` for each `i` below `iters`. A result of None stays so. `parallel_iterations` is a hint."""

    def stacked(*rows: Any) -> Any:
        return None if rows[0] is None else arrays.stack(list(rows))

    def present(index: Tensor) -> list[Tensor]:
        return [convert(y) for y in nest.flatten(loop_fn(index)) if y is not None]

    with name_scope("pfor"):
        if executing_eagerly():
            return nest.map_structure(stacked, *map(loop_fn, maths.range(iters)))
        pattern = _result_pattern(loop_fn)
        types = nest.flatten(pattern)
        with state.variable_scope(state.get_variable_scope(), reuse=state.AUTO_REUSE, auxiliary_name_scope=False):
            results = iter(map_fn(present, maths.range(iters), [each for each in types if each is not None]))
        return nest.pack_sequence_as(pattern, [None if each is None else next(results) for each in types])


def vectorized_map(fn: Callable[[Any], Any], elems: Any) -> Any:
    """Stacks `fn` of each row of `elems`. Unlike `map_fn`, it need not be told the types of the results."""
    tensors = nest.map_structure(convert, elems)
    first = nest.flatten(tensors)[0]
    if first.shape.rank == 0:
        raise ValueError("elems must have at least one dimension.")
    (count,) = first.shape[:1].as_list()

    def apply(index: Tensor) -> Any:
        return fn(nest.map_structure(lambda x: arrays.gather(x, index), tensors))

    return pfor(apply, arrays.shape(first)[0] if count is None else count)


def _shaped(rows: Tensor, sizes: list[Any], static: TensorShape) -> Tensor:
    whole: Tensor = arrays.reshape(rows, arrays.concat(sizes, 0))
    whole.set_shape(static)
    return whole


def jacobian(output: Tensor, inputs: Any, use_pfor: bool = True, parallel_iterations: int | None = None) -> Any:
    """The derivative of each element of `output` for each of `inputs`. The last two arguments are hints."""
    flat, sources = arrays.reshape(output, [-1]), nest.flatten(inputs)
    stacks = pfor(lambda index: autodiff.gradients(flat[index], sources), arrays.size(output))
    found = [
        None if rows is None else _shaped(rows, [*map(arrays.shape, (output, x))], output.shape.concatenate(x.shape))
        for rows, x in zip(stacks, sources)
    ]
    return nest.pack_sequence_as(inputs, found)


def batch_jacobian(output: Tensor, inp: Tensor, use_pfor: bool = True, parallel_iterations: int | None = None) -> Any:
    """For each `i`, the Jacobian of `output[i]` for `inp[i]`, on which alone it must depend."""
    if not output.shape[:1].is_compatible_with(inp.shape[:1]):
        raise ValueError(f"Need first dimension of output shape ({output.shape}) and inp shape ({inp.shape}) to match.")
    sizes = arrays.shape(output)
    width = maths.reduce_prod(sizes[1:])
    flat = arrays.reshape(output, [sizes[0], width])

    def column(index: Tensor) -> Any:
        (gradient,) = autodiff.gradients(flat[:, index], inp)
        return None if gradient is None else arrays.reshape(gradient, [sizes[0], -1])

    columns = pfor(column, width)
    if columns is None:
        return None
    rows = arrays.transpose(columns, [1, 0, 2])
    return _shaped(rows, [sizes, arrays.shape(inp)[1:]], output.shape.concatenate(inp.shape[1:]))
