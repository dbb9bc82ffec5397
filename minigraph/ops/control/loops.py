"""`while_loop`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework import nest
from minigraph.framework.conversion import convert
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.modes import executing_eagerly
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.framework.specs import TensorSpec
from minigraph.framework.tensor import Tensor
from minigraph.ops import maths
from minigraph.ops.basic import identity
from minigraph.ops.control.conditionals import as_predicate
from minigraph.ops.control.owners import Loop
from minigraph.ops.control.structures import Leaf, as_leaf, kind, parts, rebuilt
from minigraph.ops.control.tensor_array import TensorArray


def _invariants(leaf: Leaf, stated: TensorShape | None) -> list[TensorShape]:
    """The shape that each part of a loop variable keeps."""
    if isinstance(leaf, TensorArray):
        return [TensorShape(())]
    if isinstance(leaf, SparseTensor):
        return [TensorShape([None]).concatenate(leaf.dense_shape.shape), TensorShape([None]), leaf.dense_shape.shape]
    first, *others = parts(leaf)
    if stated is not None and not _is_at_least_as_specific(first.shape, stated):
        raise ValueError(
            f"The shape invariant specified for {first.name} is not compatible with the initial shape of the loop "
            f"variable. It enters the loop with shape {first.shape}, but the specified shape invariant is {stated}."
        )
    if stated is None:
        return [part.shape for part in (first, *others)]
    return [stated, stated[:1], *(part.shape for part in others[1:])] if isinstance(leaf, IndexedSlices) else [stated]


def _is_at_least_as_specific(shape: TensorShape, invariant: TensorShape) -> bool:
    return shape.is_compatible_with(invariant) and shape.merge_with(invariant).sizes == shape.sizes


def _stated_shapes(loop_vars: Any, shape_invariants: Any) -> Sequence[TensorShape | None]:
    if shape_invariants is None:
        return [None] * len(nest.flatten(loop_vars))
    nest.assert_same_structure(loop_vars, shape_invariants, check_types=False)
    stated = [each.shape if isinstance(each, TensorSpec) else each for each in nest.flatten(shape_invariants)]
    for leaf, shape in zip(nest.flatten(loop_vars), stated):
        if not isinstance(shape, TensorShape) and not isinstance(leaf, TensorArray):
            raise ValueError(f"`shape_invariants` must be a (possibly nested) list of shapes, but has {shape!r}.")
    return stated


def _next_leaf(value: Any, initial: Leaf, variables: Sequence[Tensor]) -> Leaf:
    if isinstance(value, IndexedSlices) and isinstance(initial, Tensor):
        value = convert(value)
    leaf = as_leaf(value, initial.dtype.base_dtype)
    entering = parts(initial)
    if kind(leaf) != kind(initial):
        raise TypeError(
            f"Input tensor '{entering[0].name}' enters the loop with type {kind(initial)}, "
            f"but has type {kind(leaf)} after one iteration."
        )
    for start, variable, following in zip(entering, variables, parts(leaf)):
        if not _is_at_least_as_specific(following.shape, variable.shape):
            raise ValueError(
                f"Input tensor '{start.name}' enters the loop with shape {variable.shape}, but has shape "
                f"{following.shape} after one iteration. To allow the shape to vary across iterations, use the "
                "`shape_invariants` argument of tf.while_loop to specify a less-specific shape."
            )
    return leaf


def _iteration_limit(maximum_iterations: Any) -> Tensor:
    limit = convert(maximum_iterations, name="maximum_iterations")
    if limit.shape.rank != 0:
        raise ValueError(f"maximum_iterations must be a scalar, saw shape: {limit.shape}")
    return limit


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Repeats `loop_vars = body(*loop_vars)` while `cond(*loop_vars)` is true, and gives the final values.

    A variable keeps its static shape, unless `shape_invariants` states a vaguer one. A lone result is unpacked unless
    `return_same_structure`. `parallel_iterations` and `swap_memory` are hints without effect.
    """
    if not callable(cond) or not callable(body):
        raise TypeError(f"{'body' if callable(cond) else 'cond'} must be callable.")
    if not isinstance(parallel_iterations, int) or parallel_iterations < 1:
        raise TypeError("parallel_iterations must be a positive integer.")
    if not nest.is_nested(loop_vars):
        raise TypeError(f"loop_vars must be a list or a tuple, not {loop_vars!r}.")
    if not loop_vars:
        raise ValueError("No loop variables provided")
    if executing_eagerly():
        return _run_loop(cond, body, loop_vars, maximum_iterations, return_same_structure)
    with name_scope(name, "while", nest.flatten(loop_vars)):
        limit = None if maximum_iterations is None else _iteration_limit(maximum_iterations)
        initial = [as_leaf(value) for value in nest.flatten(loop_vars)]
        loop = Loop()
        variables = [
            [loop.add_variable(part, shape) for part, shape in zip(parts(leaf), _invariants(leaf, stated))]
            for leaf, stated in zip(initial, _stated_shapes(loop_vars, shape_invariants))
        ]

        def packed(like: Any, leaves: Sequence[Leaf], tensors: Sequence[Tensor]) -> Any:
            remaining = iter(tensors[1:])
            return nest.pack_sequence_as(like, [rebuilt(leaf, remaining) for leaf in leaves])

        def condition(tensors: list[Tensor]) -> Tensor:
            again = as_predicate(cond(*packed(loop_vars, initial, tensors)), "The condition")
            return again if limit is None else maths.logical_and(maths.cast(tensors[0], limit.dtype) < limit, again)

        loop.set_condition(condition)
        with loop.inside():
            result = body(*packed(loop_vars, initial, loop.body.parameters))
            result = result if nest.is_nested(result) else [result]
            if limit is not None and len(loop_vars) == 1 and _is_shaped_like(result, loop_vars[0]):
                result = [result]
            nest.assert_same_structure(list(loop_vars), list(result), check_types=False)
            following = [*map(_next_leaf, nest.flatten(result), initial, variables)]
            for own, leaf in zip(variables, following):
                for variable, part in zip(own, parts(leaf)):
                    loop.set_next(variable, part)
        counter, *finals = loop.finish(back_prop).outputs
        if limit is not None:
            # TensorFlow's count of iterations takes the first of these names, and frozen graphs are fetched by them.
            identity(counter, "Exit")
        outputs = packed(result, following, [counter, *(identity(final, "Exit") for final in finals)])
        return outputs[0] if len(finals) == 1 and not return_same_structure else outputs


def _run_loop(
    cond: Callable[..., Any], body: Callable[..., Any], loop_vars: Any, maximum_iterations: Any, keeps_structure: bool
) -> Any:
    limit: Any = None if maximum_iterations is None else _iteration_limit(maximum_iterations)
    values, count = nest.map_structure(as_leaf, loop_vars), 0
    while (limit is None or count < int(limit)) and cond(*values):
        result = body(*values)
        result = result if nest.is_nested(result) else [result]
        if len(loop_vars) == 1 and _is_shaped_like(result, loop_vars[0]):
            result = [result]
        nest.assert_same_structure(list(loop_vars), list(result), check_types=False)
        leaves = [as_leaf(new, old.dtype) for new, old in zip(nest.flatten(result), nest.flatten(values))]
        values, count = nest.pack_sequence_as(result, leaves), count + 1
    return values[0] if len(nest.flatten(values)) == 1 and not keeps_structure else values


def _is_shaped_like(structure: Any, other: Any) -> bool:
    try:
        nest.assert_same_structure(structure, other, check_types=False)
    except ValueError:
        return False
    return True
