"""Reverse accumulation: visits each op between the sources and the targets once, last first."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert, convert_to_tensor_or_indexed_slices
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region, outward
from minigraph.framework.scopes import colocate_with, name_scope
from minigraph.framework.tensor import Tensor
from minigraph.ops.autodiff.gating import gate
from minigraph.ops.autodiff.sums import Gradient, add_gradients, zeros_like
from minigraph.ops.core import GRADIENTS

RegionGradient = Callable[["Walker", Operation, list[Gradient | None], list[bool]], Sequence[Gradient | None]]

REGION_GRADIENTS: dict[str, RegionGradient] = {}
"""For ops that own regions, and so walk on inside them.

Each function takes the walker, the op, a gradient or None for each output, and whether each input needs one.
"""


def carries_gradient(tensor: Tensor) -> bool:
    dtype = tensor.dtype.base_dtype
    return dtype.is_floating or dtype.is_complex or dtype in (dtypes.resource, dtypes.variant)


@dataclass(frozen=True)
class Walker:
    """`stops` are the ops through which no gradient passes. `colocate` and `gate` are as for `gradients`."""

    stops: Collection[Operation] = ()
    colocate: bool = False
    gate: bool = False
    producers: Mapping[Tensor, Operation] | None = None
    """The op behind each eager tensor that has a gradient to pass on."""

    def _ops_behind(self, tensors: Iterable[Tensor]) -> list[Operation]:
        if self.producers is None:
            return [x.op for x in tensors if carries_gradient(x)]
        return [self.producers[x] for x in tensors if x in self.producers and carries_gradient(x)]

    def ancestry(self, targets: Iterable[Tensor], within: Callable[[Operation], bool]) -> list[Operation]:
        """The ops that a gradient of `targets` could pass through, each after those that make its inputs."""
        order: list[Operation] = []
        seen: set[Operation] = set()
        pending = [(op, False) for op in self._ops_behind(targets)]
        while pending:
            op, is_expanded = pending.pop()
            if is_expanded:
                order.append(op)
            elif op not in seen and op not in self.stops and within(op) and not _blocks_gradients(op):
                seen.add(op)
                pending.append((op, True))
                pending += [(earlier, False) for earlier in self._ops_behind(op.inputs)]
        return order

    def backpropagate(
        self,
        seeds: Sequence[tuple[Tensor, Gradient]],
        sources: Sequence[Tensor],
        within: Callable[[Operation], bool] = lambda op: True,
    ) -> list[Gradient | None]:
        """The gradient of each source, given those of some targets. Only ops that are `within` are differentiated."""
        affected = {source for source in sources if carries_gradient(source)}
        enclosed = {} if self.producers is not None else _by_region(affected)
        between = []
        for op in self.ancestry([target for target, _ in seeds], within):
            for source in (enclosed[region] for region in op.regions if region in enclosed):
                raise ValueError(
                    f"Cannot compute a gradient for '{source.name}' from outside the cond or while_loop that it is in, "
                    "where it may not have exactly one value. Create it outside, or take the gradient inside."
                    f"\n  in {source.op.describe()}"
                )
            if not affected.isdisjoint(op.inputs):
                between.append(op)
                affected.update(filter(carries_gradient, op.outputs))
        terms: defaultdict[Tensor, list[Gradient]] = defaultdict(list)
        for target, gradient in seeds:
            terms[target].append(gradient)

        def total(tensor: Tensor) -> Gradient | None:
            if tensor not in terms:
                return None
            if len(terms[tensor]) > 1:
                with self._near(tensor.op):
                    terms[tensor] = [add_gradients(terms[tensor])]
            return terms[tensor][0]

        for op in reversed(between):
            incoming = [total(output) for output in op.outputs]
            if any(gradient is not None for gradient in incoming):
                inputs = op.inputs
                wanted = [x in affected for x in inputs]
                for x, is_wanted, found in zip(inputs, wanted, self._differentiate(op, incoming, wanted)):
                    if is_wanted and found is not None:
                        terms[x].append(found)
        return [total(source) for source in sources]

    def _near(self, op: Operation) -> AbstractContextManager[None]:
        return colocate_with(op) if self.colocate else contextlib.nullcontext()

    def _differentiate(
        self, op: Operation, incoming: list[Gradient | None], wanted: list[bool]
    ) -> Sequence[Gradient | None]:
        if op.gradient_type in REGION_GRADIENTS:
            with self._near(op), name_scope(f"{op.name}_grad"):
                return REGION_GRADIENTS[op.gradient_type](self, op, incoming, wanted)
        function = _gradient_function(op)
        with self._near(op), name_scope(f"{op.name}_grad"):
            accepts_slices = getattr(function, "accepts_slices", False)
            result = function(op, *[_argument(y, grad, accepts_slices) for y, grad in zip(op.outputs, incoming)])
            found = _checked(op, list(result) if isinstance(result, list | tuple) else [result])
            if self.gate and sum(gradient is not None for gradient in found) > 1:
                with colocate_with(None, ignore_existing=True):
                    return gate(found)
            return found


def _by_region(tensors: Iterable[Tensor]) -> dict[Region, Tensor]:
    """For each region that any of the tensors is within, one of those."""
    return {region: x for x in tensors for region in outward(x.op.region)}


def _blocks_gradients(op: Operation) -> bool:
    return op.gradient_type in GRADIENTS and GRADIENTS[op.gradient_type] is None


def _gradient_function(op: Operation) -> Callable[..., Any]:
    function = op.custom_gradient or GRADIENTS.get(op.gradient_type)
    if function is None:
        raise LookupError(
            f"No gradient defined for operation '{op.name}' (op type: {op.gradient_type})\n  in {op.describe()}"
        )
    return function


def _argument(output: Tensor, gradient: Gradient | None, accepts_slices: bool) -> Gradient | None:
    if gradient is None:
        return zeros_like(output) if output.dtype.is_floating or output.dtype.is_complex else None
    return gradient if accepts_slices else convert(gradient)


def _checked(op: Operation, results: list[Any]) -> list[Gradient | None]:
    if len(results) != len(op.inputs):
        raise ValueError(
            f"Num gradients {len(results)} generated do not match num inputs {len(op.inputs)}\n  in {op.describe()}"
        )
    found = [None if result is None else convert_to_tensor_or_indexed_slices(result) for result in results]
    for position, (x, gradient) in enumerate(zip(op.inputs, found)):
        if gradient is None or not carries_gradient(x) or x.dtype in (dtypes.resource, dtypes.variant):
            continue
        if gradient.dtype.base_dtype is not x.dtype.base_dtype:
            raise ValueError(
                f"The gradient of input {position} has type {gradient.dtype.name}, "
                f"but the input has type {x.dtype.base_dtype.name}\n  in {op.describe()}"
            )
        if isinstance(gradient, Tensor):
            if not gradient.shape.is_compatible_with(x.shape):
                raise ValueError(
                    f"Incompatible shapes between op input and calculated input gradient: input {position} has shape "
                    f"{x.shape}, and its gradient {gradient.shape}\n  in {op.describe()}"
                )
            gradient.set_shape(x.shape)
    return found
