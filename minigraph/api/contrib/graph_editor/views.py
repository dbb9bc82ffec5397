"""A set of ops with its inputs and outputs, and changes to the edges between ops."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable
from typing import Any

from minigraph.api.contrib.graph_editor import selecting
from minigraph.api.contrib.graph_editor.selecting import distinct, make_list_of_op, make_list_of_t
from minigraph.framework import Graph, Operation, Tensor


class SubGraphView:
    """`inputs` are the tensors that `ops` take from others, and `outputs` those that others take, or nobody does."""

    def __init__(self, inside_ops: Any = (), passthrough_ts: Any = ()) -> None:
        self.ops, passing = make_list_of_op(inside_ops), make_list_of_t(passthrough_ts)
        inside = set(self.ops)
        inputs = distinct(x for op in self.ops for x in op.inputs if x.op not in inside)
        self.passthroughs = [x for x in passing if x not in inputs and x.op not in inside]
        self.inputs = inputs + self.passthroughs
        results = [y for op in self.ops for y in op.outputs]
        self.outputs = [y for y in results if not (y.consumers() and inside.issuperset(y.consumers()))]
        self.outputs += self.passthroughs
        self.graph: Graph | None = next((each.graph for each in (*self.ops, *passing)), None)

    def __bool__(self) -> bool:
        return self.graph is not None

    def remap(
        self, new_input_indices: Iterable[int] | None = None, new_output_indices: Iterable[int] | None = None
    ) -> SubGraphView:
        """A view with only these of the inputs and outputs, in this order."""
        view = copy.copy(self)
        if new_input_indices is not None:
            view.inputs = [self.inputs[index] for index in new_input_indices]
        if new_output_indices is not None:
            view.outputs = [self.outputs[index] for index in new_output_indices]
        return view

    def remap_inputs(self, new_input_indices: Iterable[int]) -> SubGraphView:
        """`remap`, of the inputs alone."""
        return self.remap(new_input_indices)

    def remap_outputs(self, new_output_indices: Iterable[int]) -> SubGraphView:
        """`remap`, of the outputs alone."""
        return self.remap(None, new_output_indices)

    def input_index(self, t: Tensor) -> int:
        """Where `t` is among the inputs."""
        return self.inputs.index(t)

    def output_index(self, t: Tensor) -> int:
        """Where `t` is among the outputs."""
        return self.outputs.index(t)

    def consumers(self) -> list[Operation]:
        """The other ops that take an output."""
        inside = set(self.ops)
        return [op for op in selecting.get_consuming_ops(self.outputs) if op not in inside]


def make_view(*args: Any, graph: Graph | None = None) -> SubGraphView:
    """A view of ops and tensors, or of the ops of `graph` that patterns find."""
    if len(args) == 1 and isinstance(args[0], SubGraphView | Graph):
        return args[0] if isinstance(args[0], SubGraphView) else SubGraphView(args[0])
    given = [arg for arg in args if not isinstance(arg, str | re.Pattern)]
    return SubGraphView(selecting.select_ops(*args, graph=graph), selecting.select_ts(*given))


def make_view_from_scope(scope: str, graph: Graph) -> SubGraphView:
    """A view of the ops in a name scope."""
    return SubGraphView(selecting.get_name_scope_ops(graph, scope))


def _redirect(pairs: list[tuple[Tensor, Tensor]], can_modify: Any, cannot_modify: Any) -> int:
    allowed = None if can_modify is None else set(make_list_of_op(can_modify))
    barred = set(make_list_of_op(cannot_modify or ()))
    for new, old in pairs:
        if not (new.dtype.base_dtype is old.dtype.base_dtype and new.shape.is_compatible_with(old.shape)):
            raise ValueError(f"{new} cannot stand for {old}.")
    edges = [
        (op, index, new)
        for new, old in pairs
        for op in distinct(old.consumers())
        if op not in barred and (allowed is None or op in allowed)
        for index, each in enumerate(op.inputs)
        if each is old
    ]
    for op, _, _ in edges:
        if op.regions:
            raise ValueError(f"Cannot change the inputs of a conditional or a loop: {op.describe()}")
    for op, index, new in edges:
        op._update_input(index, new)
    return len(edges)


def _paired(ts0: Any, ts1: Any) -> list[tuple[Tensor, Tensor]]:
    return list(zip(make_list_of_t(ts0), make_list_of_t(ts1), strict=True))


def reroute_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    """Makes the consumers of each of `ts1` take its match in `ts0`. Returns the number of edges changed."""
    return _redirect(_paired(ts0, ts1), can_modify, cannot_modify)


def swap_ts(ts0: Any, ts1: Any, can_modify: Any = None, cannot_modify: Any = None) -> int:
    """`reroute_ts`, both ways at once."""
    return _redirect(_paired(ts0, ts1) + _paired(ts1, ts0), can_modify, cannot_modify)


def add_control_inputs(op: Operation, cops: Any) -> None:
    """Makes `op` wait for other ops."""
    for other in (others := make_list_of_op(cops, allow_graph=False)):
        if other in op.control_inputs:
            raise ValueError(f"{other.name} is already a control_input of {op.name}")
    op._add_control_inputs(others)


def remove_control_inputs(op: Operation, cops: Any) -> None:
    """Undoes `add_control_inputs`."""
    for other in (others := make_list_of_op(cops, allow_graph=False)):
        if other not in op.control_inputs:
            raise ValueError(f"{other.name} is not a control_input of {op.name}")
    op.control_inputs = [each for each in op.control_inputs if each not in others]
