"""The two ops that own regions.

`If` takes a predicate, and gives the results of one of its two branches. `While` takes the initial values of its
variables, of which the first counts the iterations, and gives their final values. Both then take what their regions
capture; `N` is the number of inputs before those. A gradient adds outputs to them later, for the tensors that it needs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from minigraph.framework import dtypes
from minigraph.framework.conversion import constant, convert
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region, admit
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ops import maths
from minigraph.ops.control.lowered import PARAMETER


def set_result(region: Region, position: int, tensor: Tensor) -> None:
    region.results[position] = admit(convert(tensor), region, "the result of a branch or loop")


def add_owner(op_type: str, operands: Sequence[Tensor], regions: Sequence[Region], **attrs: object) -> Operation:
    captures = dict.fromkeys(tensor for region in regions for tensor in region.captures())
    inputs = [*operands, *captures]
    return get_default_graph().add_op(op_type, inputs, (), {"N": len(operands), **attrs}, regions=regions)


def add_output(op: Operation, dtype: DType, shape: TensorShape) -> Tensor:
    op.outputs.append(Tensor(op, len(op.outputs), dtype.base_dtype))
    op.outputs[-1].set_shape(shape)
    return op.outputs[-1]


def add_if(predicate: Tensor, branches: Sequence[Region]) -> Operation:
    op = add_owner("If", [predicate], branches)
    for if_true, if_false in zip(*(branch.results.values() for branch in branches)):
        add_output(op, if_true.dtype, if_true.shape.most_specific_compatible_shape(if_false.shape))
    return op


class Loop:
    """A loop while it is being built. Variables and saved tensors can be added at any time before `finish`."""

    def __init__(self) -> None:
        self._graph = get_default_graph()
        self.condition, self.body = self._graph.new_region("condition"), self._graph.new_region("body")
        self._initial: list[Tensor] = []
        self._saved: list[Tensor] = []
        self.counter = self.add_variable(constant(0, name="iteration_counter"), TensorShape(()))
        with self.inside():
            self.set_next(self.counter, maths.add(self.counter, 1, name="next_iteration"))

    def inside(self) -> AbstractContextManager[None]:
        return self._graph.inside(self.body)

    def add_variable(self, initial: Tensor, shape: TensorShape) -> Tensor:
        """Returns the tensor that the variable is in the body."""
        self._initial.append(initial)
        for region, name in ((self.condition, "Merge"), (self.body, "Identity")):
            with self._graph.inside(region):
                op = self._graph.add_op(PARAMETER, (), [initial.dtype.base_dtype], {}, name, lambda _: [shape])
                region.parameters.append(op.outputs[0])
        return self.body.parameters[-1]

    def position(self, variable: Tensor) -> int:
        return self.body.parameters.index(variable)

    def set_next(self, variable: Tensor, value: Tensor) -> None:
        set_result(self.body, self.position(variable), value)

    def set_condition(self, build: Callable[[list[Tensor]], Tensor]) -> None:
        """`build` gets the variables so far, the counter first."""
        with self._graph.inside(self.condition):
            set_result(self.condition, 0, build(list(self.condition.parameters)))

    def save(self, tensor: Tensor) -> int:
        """Keeps each iteration's value of `tensor`. Returns its place among the outputs after the variables."""
        self._saved.append(tensor)
        return len(self._saved) - 1

    def finish(self, back_prop: bool = True) -> Operation:
        for position, tensor in enumerate(self._saved, len(self._initial)):
            set_result(self.body, position, tensor)
        op = add_owner("While", self._initial, [self.condition, self.body], back_prop=back_prop)
        for variable in self.body.parameters:
            add_output(op, variable.dtype, variable.shape)
        for _ in self._saved:
            add_output(op, dtypes.float32, TensorShape(()))
        return op
