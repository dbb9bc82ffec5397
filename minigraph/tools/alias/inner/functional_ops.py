"""Control flow on functions that take their tensors as arguments, such as those of `function.Defun`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import minigraph as tf
from minigraph.framework import Tensor, nest
from minigraph.framework.conversion import convert


def _is_true(value: Any) -> Tensor:
    """A scalar is true unless it is zero or the empty string, and any other tensor unless it has no elements."""
    x = convert(value)
    if x.dtype == tf.bool and x.shape.rank == 0:
        return x
    is_set = tf.reduce_any(tf.not_equal(x, tf.zeros([], x.dtype.base_dtype)))
    return convert(tf.where(tf.equal(tf.rank(x), 0), is_set, tf.size(x) > 0))


def _results(function: Callable[..., Any], *inputs: Any) -> list[Tensor]:
    return [convert(result) for result in nest.flatten(function(*inputs))]


def If(
    cond: Any,
    inputs: Sequence[Any],
    then_branch: Callable[..., Any],
    else_branch: Callable[..., Any],
    name: str | None = None,
) -> list[Tensor]:
    tensors = [convert(x) for x in inputs]
    branches = lambda: _results(then_branch, *tensors), lambda: _results(else_branch, *tensors)
    return list(tf.cond(_is_true(cond), *branches, strict=True, name=name))


def While(
    input_: Sequence[Any],
    cond: Callable[..., Any],
    body: Callable[..., Any],
    name: str | None = None,
    hostmem: Any = None,
) -> list[Tensor]:
    """The values may change their shapes. `hostmem` has no effect, since all memory is the host's."""
    values = [convert(x) for x in input_]
    shapes = [tf.TensorShape(None if x.shape.rank is None else [None] * x.shape.rank) for x in values]
    return list(
        tf.while_loop(
            lambda *now: _is_true(cond(*now)),
            lambda *now: _results(body, *now),
            values,
            shapes,
            name=name,
            return_same_structure=True,
        )
    )


def For(
    start: Any,
    limit: Any,
    delta: Any,
    inputs: Sequence[Any],
    body: Callable[..., Any],
    name: str | None = None,
    hostmem: Any = None,
    rewrite_with_while: bool | None = None,
) -> list[Tensor]:
    """Calls `body(i, *values)` for each `i` of a range. The last two arguments are hints without effect."""
    indices = tf.range(start, limit, delta)

    def step(done: Tensor, *values: Tensor) -> list[Tensor]:
        return [done + 1, *_results(body, indices[done], *values)]

    return While([0, *inputs], lambda done, *_: done < tf.size(indices), step, name)[1:]
