"""Copies the ops of a traced function into the default graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

from minigraph.framework import Operation, Tensor, get_default_graph, nest
from minigraph.framework.conversion import convert, convert_to_tensor_or_indexed_slices
from minigraph.framework.regions import Mirror, Region, admit_controls
from minigraph.ops import basic
from minigraph.ops.control.owners import add_output, add_owner, set_result
from minigraph.ops.core import OPS
from minigraph.runtime.eager.tracing import FunctionGraph

Rewrite = Callable[[Operation, list[Tensor]], Operation | None]
"""May make another op in place of a copy. Its inputs and outputs must start with those of the original."""


def _refuse(tensor: Tensor) -> NoReturn:
    """A copy of a branch or a loop hands out only the tensors that the original did when it was copied."""
    raise NotImplementedError(
        "A custom gradient within a function cannot differentiate that function's own cond or while_loop "
        f"from outside. Compute it again in the gradient function.\n  in {tensor.op.describe()}"
    )


class Copy:
    """One call's copy of `source`. `bound` has the tensor for each of its arguments."""

    def __init__(self, source: FunctionGraph, bound: Mapping[Tensor, Tensor], rewrite: Rewrite | None = None) -> None:
        self._source, self._rewrite = source, rewrite
        self._tensors: dict[Tensor, Tensor] = {}
        self._ops: dict[Operation, Operation] = {}
        self._regions: dict[Region, Region] = {}
        self._unordered: list[Operation] = []
        self._bind(bound.items())

    def _bind(self, pairs: Iterable[tuple[Tensor, Tensor]]) -> None:
        for inner, outer in pairs:
            if inner not in self._tensors:
                self._tensors[inner] = convert(outer)
                self._ops[inner.op] = self._tensors[inner].op

    def add(self, ops: Sequence[Operation]) -> None:
        """Copies these ops, and the regions that they own."""
        self._bind((inner, outer) for outer, inner in self._source.captures)
        for op in ops:
            self.op(op)
        self.order()

    def order(self) -> None:
        """Gives the copies their control inputs, which comes last since an op may wait for one made after it."""
        while self._unordered:
            op = self._unordered.pop()
            copy = self._ops[op]
            earlier = admit_controls([*map(self.op, op.control_inputs)], copy.region, f"'{copy.name}'")
            copy.control_inputs = list(dict.fromkeys([*copy.control_inputs, *earlier]))

    def tensor(self, tensor: Tensor) -> Tensor:
        if tensor not in self._tensors and tensor.op in self._ops:
            _refuse(tensor)
        self.op(tensor.op)
        return self._tensors[tensor]

    def op(self, op: Operation) -> Operation:
        if op not in self._ops:
            with get_default_graph().device(op.device):
                copy = self._copy_owner(op) if op.regions else self._copy_plain(op)
            copy.location, copy.gradient_type = op.location, op.gradient_type
            if op.custom_gradient is not None:
                copy.custom_gradient = lambda own, *incoming: self._custom_gradient(op, own, incoming)
            self._ops[op] = copy
            self._tensors.update(zip(op.outputs, copy.outputs))
            self._unordered.append(op)
        return self._ops[op]

    def _copy_plain(self, op: Operation) -> Operation:
        inputs, attrs = [*map(self.tensor, op.inputs)], dict(op.attrs)
        if self._rewrite is not None and (replacement := self._rewrite(op, inputs)) is not None:
            return replacement
        if op.type in OPS and OPS[op.type].state:
            # All the calls continue one sequence of numbers, or a seed would give them the same.
            attrs.setdefault("_generator", op.name)
        if "_array" in attrs:
            named = self._source.get_operation_by_name
            array = [self.tensor(named(name).outputs[index]) for name, index in attrs["_array"]]
            attrs["_array"] = tuple((each.op.name, each.value_index) for each in array)
        types, shapes = [y.dtype for y in op.outputs], [y.shape for y in op.outputs]
        return get_default_graph().add_op(op.type, inputs, types, attrs, op.name, lambda _: shapes)

    def _copy_owner(self, op: Operation) -> Operation:
        attrs = dict(op.attrs)
        operands = [*map(self.tensor, op.inputs)][: attrs.pop("N")]
        copy = add_owner(op.type, operands, [*map(self._copy_region, op.regions)], **attrs)
        outputs = {y: add_output(copy, y.dtype, y.shape) for y in op.outputs}
        for region, twin in zip(op.regions, copy.regions):
            twin.residuals = {self._tensors[x]: outputs[y] for x, y in region.residuals.items()}
        return copy

    def _copy_region(self, region: Region) -> Region:
        graph = get_default_graph()
        twin = self._regions[region] = graph.new_region(region.name.rpartition("_")[0])
        if region.mirror is not None and region.mirror.forward in self._regions:
            twin.mirror = Mirror(self._regions[region.mirror.forward], _refuse)
        with graph.inside(twin):
            for op in region.ops:
                self.op(op)
        twin.parameters = [*map(self.tensor, region.parameters)]
        for position, result in region.results.items():
            set_result(twin, position, self.tensor(result))
        return twin

    def _custom_gradient(self, op: Operation, copy: Operation, incoming: Sequence[Any]) -> list[Any]:
        """The gradient function holds tensors of the source, so it runs there, in a region that nothing owns."""
        source, incoming = self._source, incoming[: len(op.outputs)]
        assert op.custom_gradient is not None
        with source.reopened(), source.inside(op.region), source.inside(scratch := source.new_region("gradient")):
            weights = [None if each is None else basic.placeholder(each.dtype, each.shape) for each in incoming]
            found = [
                None if each is None else convert_to_tensor_or_indexed_slices(each)
                for each in op.custom_gradient(op, *weights)
            ]
            leaves = [None if x is None else convert(x) for x in nest.flatten(found, expand_composites=True)]
        self._bind((weight, given) for weight, given in zip(weights, incoming) if weight is not None)
        self.add(scratch.ops)
        copies = [None if x is None else self.tensor(x) for x in leaves]
        padding = [None] * (len(copy.inputs) - len(op.inputs))
        return [*nest.pack_sequence_as(found, copies, expand_composites=True), *padding]
