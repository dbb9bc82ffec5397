"""`switch` and `merge`, with which programs build a choice by hand. A merge becomes a `cond`."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import minigraph as tf
from minigraph.formats.graphs.nodes import in_order
from minigraph.framework import IndexedSlices, Operation, Tensor
from minigraph.ops.control.conditionals import as_predicate, require
from minigraph.ops.control.structures import as_leaf, parts, rebuilt
from minigraph.ops.state.store import graph_singleton
from minigraph.runtime.eager.inlining import Copy

__all__ = ["merge", "switch"]


class _Side(NamedTuple):
    data: Tensor
    is_taken: Tensor


class Merge(NamedTuple):
    output: Any
    value_index: Tensor


def _sides() -> dict[Operation, _Side]:
    return graph_singleton("__switches", dict)


def switch(data: Any, pred: Any, dtype: Any = None, name: str | None = None) -> tuple[Any, Any]:
    """`data` if `pred` is false, and `data` if it is true. A step fails if it needs the other, except by a `merge`."""
    with tf.name_scope(name, "Switch", [data, pred]):
        leaf = as_leaf(data) if dtype is None else tf.convert_to_tensor_or_indexed_slices(data, dtype)
        predicate = as_predicate(pred, "The predicate")

        def side(is_taken: Tensor) -> Any:
            with tf.control_dependencies([require(is_taken, "Retval[0] does not have value: its side is not taken.")]):
                guarded = [tf.identity(part) for part in parts(leaf)]
            _sides().update({new.op: _Side(old, is_taken) for new, old in zip(guarded, parts(leaf))})
            return rebuilt(leaf, iter(guarded))

        return side(tf.logical_not(predicate)), side(predicate)


def _sources(op: Operation) -> list[Operation]:
    return [*(x.op for x in op.inputs), *op.control_inputs]


class _Branch(Copy):
    """Makes again, inside a branch, the ops that depend on `sides`, so that they run only if it is taken."""

    def __init__(self, ancestry: Sequence[Operation], sides: Sequence[Operation]) -> None:
        super().__init__(tf.get_default_graph(), {})  # type: ignore[arg-type]
        dependent, self._sides = set(sides), sides
        for op in ancestry:
            if not dependent.isdisjoint(_sources(op)):
                dependent.add(op)
            elif op not in dependent:
                self._ops[op] = op
                self._tensors.update(zip(op.outputs, op.outputs))

    def op(self, op: Operation) -> Operation:
        if op in self._sides and op not in self._ops:
            self._bind([(op.outputs[0], self.tensor(_sides()[op].data))])
        return super().op(op)

    def of(self, leaf: Any) -> Any:
        copy = rebuilt(leaf, map(self.tensor, parts(leaf)))
        self.order()
        return copy

    def _custom_gradient(self, op: Operation, copy: Operation, incoming: Sequence[Any]) -> list[Any]:
        raise NotImplementedError(f"A custom gradient cannot lie between switch and merge.\n  in {op.describe()}")


def merge(inputs: Sequence[Any], name: str | None = None) -> Merge:
    """The first of `inputs` whose switches are all taken, and its position."""
    if any(each is None for each in inputs):
        raise ValueError(f"At least one of the merge inputs is None: {inputs}")
    with tf.name_scope(name, "Merge", inputs):
        leaves = [as_leaf(each) for each in inputs]
        if any(isinstance(leaf, IndexedSlices) for leaf in leaves):
            leaves = [as_indexed_slices(leaf) for leaf in leaves]
        ancestries = [in_order([part.op for part in parts(leaf)], _sources) for leaf in leaves]
        # A switch that all the inputs pass through is for an outer merge.
        own = _sides().keys() - set.intersection(*map(set, ancestries))

        def choose(index: int) -> list[Any]:
            if index == len(leaves):
                with tf.control_dependencies([require(tf.constant(False), "No input of this merge has a value.")]):
                    blanks = (tf.zeros([size or 0 for size in x.shape.sizes or ()], x.dtype) for x in parts(leaves[0]))
                    return [rebuilt(leaves[0], map(_shaped_like, blanks, parts(leaves[0]))), tf.constant(index)]
            sides = [op for op in ancestries[index] if op in own]

            def taken() -> list[Any]:
                return [_Branch(ancestries[index], sides).of(leaves[index]), tf.constant(index)]

            if not sides:
                return taken()
            is_taken = functools.reduce(tf.logical_and, [_sides()[op].is_taken for op in sides])
            return list(tf.cond(is_taken, taken, lambda: choose(index + 1)))

        return Merge(*choose(0))


def _shaped_like(blank: Tensor, part: Tensor) -> Tensor:
    return tf.placeholder_with_default(blank, part.shape)


def as_indexed_slices(x: Any, optimize: bool = True) -> IndexedSlices:
    """All the rows of a tensor as slices."""
    if isinstance(x, IndexedSlices):
        return x
    shape = tf.shape(x)
    return IndexedSlices(x, tf.range(shape[0]), shape)
