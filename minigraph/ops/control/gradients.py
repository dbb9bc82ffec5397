"""The gradient of a conditional is a conditional, and that of a loop is a loop that runs backward."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence

from minigraph.framework import dtypes
from minigraph.framework.conversion import constant, convert
from minigraph.framework.dtypes import DType
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Mirror, Region
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays, maths
from minigraph.ops.autodiff.sums import Gradient, add_gradients, as_slices, zeros_like
from minigraph.ops.autodiff.walker import REGION_GRADIENTS, Walker, carries_gradient
from minigraph.ops.basic import identity
from minigraph.ops.control import array_gradients
from minigraph.ops.control.owners import Loop, add_if, add_output, set_result
from minigraph.ops.core import constant_value, partial_value
from minigraph.ops.maths.broadcasts import broadcast_gradient_args
from minigraph.ops.state.storage import variable_shape


def mirror(forward: Region, backward: Region, fetch: Callable[[Tensor], Tensor]) -> None:
    """Lets `backward` use the tensors of `forward`. `fetch` gets those that are not constants across."""

    @functools.cache
    def restore(tensor: Tensor) -> Tensor:
        with tensor.graph.inside(backward):
            known = partial_value(tensor)
            if known is not None and (value := constant_value(tensor)) is not None:
                return constant(value, tensor.dtype)
            if tensor.op.type == broadcast_gradient_args.type:
                # Which axes to sum is decided while lowering, from shapes, and a saved list of them would be mere data.
                return broadcast_gradient_args(*tensor.op.inputs)[tensor.value_index]
            restored = fetch(tensor)
        restored.set_shape(tensor.shape)
        restored.static_value_cache = known
        return restored

    backward.mirror = Mirror(forward, restore)


def residual_output(op: Operation, region: Region, tensor: Tensor, dtype: DType, shape: TensorShape) -> Tensor:
    """The output through which `op` hands out an inner tensor. It is added when the first gradient needs it."""
    if tensor not in region.residuals:
        region.results[len(op.outputs)] = tensor
        region.residuals[tensor] = add_output(op, dtype, shape)
    return region.residuals[tensor]


def _shape(x: Tensor) -> Tensor:
    """The shape of a tensor, or of the variable that it is the handle of."""
    shape: Tensor = variable_shape(x) if x.dtype is dtypes.resource else arrays.shape(x)
    return shape


def _zeros(x: Tensor, like: Gradient) -> Tensor:
    """A gradient of `x` that adds nothing. `like` is another gradient of it."""
    if isinstance(like, Tensor) and like.shape.is_fully_defined():
        zeros: Tensor = arrays.zeros(like.shape, like.dtype.base_dtype)
    else:
        zeros = arrays.zeros(_shape(x), like.dtype.base_dtype)
    return zeros


def _slices(x: Tensor, values: Tensor, indices: Tensor) -> IndexedSlices:
    if x.dtype is not dtypes.resource:
        values.set_shape(TensorShape([None]).concatenate(x.shape[1:]))
    return IndexedSlices(values, indices, _shape(x))


def _index_type(gradients: Iterable[Gradient | None]) -> DType:
    is_wide = any(isinstance(each, IndexedSlices) and each.indices.dtype is dtypes.int64 for each in gradients)
    return dtypes.int64 if is_wide else dtypes.int32


def _wanted_captures(op: Operation, wanted: Sequence[bool]) -> list[Tensor]:
    return [x for x, is_wanted in list(zip(op.inputs, wanted))[op.attrs["N"] :] if is_wanted]


def _of_captures(op: Operation, found: dict[Tensor, Gradient]) -> list[Gradient | None]:
    return [found.get(x) for x in op.inputs[op.attrs["N"] :]]


def _own(seeds: Sequence[tuple[Tensor, Gradient]]) -> list[tuple[Tensor, Gradient]]:
    """A gradient takes on the static shape of its tensor, which holds only inside this region."""
    return [(y, identity(gradient) if isinstance(gradient, Tensor) else gradient) for y, gradient in seeds]


def _branch_gradients(
    walker: Walker,
    op: Operation,
    forward: Region,
    backward: Region,
    incoming: Sequence[Gradient | None],
    xs: list[Tensor],
) -> list[Gradient | None]:
    mirror(forward, backward, lambda tensor: residual_output(op, forward, tensor, tensor.dtype, tensor.shape))
    seeds = [(forward.results[i], grad) for i, grad in enumerate(incoming) if grad is not None and i in forward.results]
    with op.graph.inside(backward):
        return walker.backpropagate(_own(seeds), xs, lambda each: each.region is forward)


def _if_gradient(
    walker: Walker, op: Operation, incoming: list[Gradient | None], wanted: list[bool]
) -> list[Gradient | None]:
    xs = _wanted_captures(op, wanted)
    branches = [op.graph.new_region(role) for role in ("then", "else")]
    by_branch = [_branch_gradients(walker, op, *pair, incoming, xs) for pair in zip(op.regions, branches)]
    is_sparse = {}
    for x, *gradients in zip(xs, *by_branch):
        present = [gradient for gradient in gradients if gradient is not None]
        if not present:
            continue
        # As in TensorFlow, a branch that uses `x` and is not taken gives zeros for every row. Optimizers can tell.
        is_sparse[x] = all(isinstance(gradient, IndexedSlices) for gradient in present)
        for branch, gradient in zip(branches, gradients):
            with op.graph.inside(branch):
                found_here = _zeros(x, present[0]) if gradient is None else gradient
                if is_sparse[x]:
                    slices = as_slices(found_here)
                    if len(present) > 1:
                        slices = as_slices(add_gradients([slices, as_slices(_zeros(x, slices))]))
                    results = [slices.values, maths.cast(slices.indices, _index_type(present))]
                else:
                    results = [convert(found_here)]
                for result in results:
                    set_result(branch, len(branch.results), result)
    if not is_sparse:
        return [None] * len(op.inputs)
    outputs = iter(add_if(op.inputs[0], branches).outputs)
    found: dict[Tensor, Gradient] = {
        x: _slices(x, next(outputs), next(outputs)) if sparse else next(outputs) for x, sparse in is_sparse.items()
    }
    return [None, *_of_captures(op, found)]


def _active_variables(walker: Walker, op: Operation, seeded: set[int], wanted: Sequence[bool]) -> list[int]:
    """The loop variables that lie on a path from a wanted input to an output with a gradient."""
    body = op.regions[1]
    positions = {x: i for i, x in enumerate(body.parameters) if carries_gradient(x)}
    captures = set(_wanted_captures(op, wanted))

    @functools.cache
    def leaves(position: int) -> set[Tensor]:
        ancestry = walker.ancestry([body.results[position]], lambda each: each.region is body)
        return {body.results[position], *(x for each in ancestry for x in each.inputs)}

    useful, pending = set(), list(seeded)
    while pending:
        if (position := pending.pop()) not in useful:
            useful.add(position)
            pending += [positions[x] for x in leaves(position) if x in positions]
    candidates = {x: i for x, i in positions.items() if i in useful}
    affected = captures | {x for x, i in candidates.items() if wanted[i]}
    while more := {x for x, i in candidates.items() if x not in affected and not affected.isdisjoint(leaves(i))}:
        affected |= more
    return [i for x, i in candidates.items() if x in affected]


class _BackwardLoop(Loop):
    """Visits the iterations of `forward` from last to first."""

    def __init__(self, forward: Operation) -> None:
        super().__init__()
        self._forward = forward
        self.set_condition(lambda variables: variables[0] < forward.outputs[0])
        last = forward.outputs[0] - 1
        with self.inside():
            self.index = last - self.counter
        mirror(forward.regions[1], self.body, self._fetch)

    def _fetch(self, tensor: Tensor) -> Tensor:
        stack = residual_output(self._forward, self._forward.regions[1], tensor, dtypes.float32, TensorShape(()))
        return array_gradients.residual(stack, self.index, tensor.dtype)

    def accumulate(self, x: Tensor, gradient: Gradient) -> Callable[[Operation], Gradient]:
        """Sums a gradient of `x` over the iterations. The result gives the sum, once the loop is finished."""
        if isinstance(gradient, Tensor):
            zeros = _zeros(x, gradient)
            total = self.add_variable(zeros, zeros.shape)
            with self.inside():
                self.set_next(total, total + gradient)
            return lambda op: op.outputs[self.position(total)]
        places = self.save(gradient.values), self.save(gradient.indices)
        # TensorFlow's sum starts as zeros for row 0, so optimizers take a step for that row too.
        row = arrays.zeros(arrays.concat([[1], _shape(x)[1:]], 0), gradient.dtype.base_dtype)
        firsts = row, arrays.zeros([1], gradient.indices.dtype)

        def joined(op: Operation) -> Gradient:
            stacks = op.outputs[len(self.body.parameters) :]
            values, indices = (
                arrays.concat([first, array_gradients.join_residuals(stacks[place], op.outputs[0], first)[0]], 0)
                for place, first in zip(places, firsts)
            )
            return _slices(x, values, indices)

        return joined


def _while_gradient(
    walker: Walker, op: Operation, incoming: list[Gradient | None], wanted: list[bool]
) -> list[Gradient | None]:
    body, count = op.regions[1], op.attrs["N"]
    given = {position: convert(gradient) for position, gradient in enumerate(incoming) if gradient is not None}
    active, xs = _active_variables(walker, op, set(given), wanted), _wanted_captures(op, wanted)
    if not op.attrs["back_prop"] or not (active or max(given) >= count):
        return [None] * len(op.inputs)
    loop = _BackwardLoop(op)
    carried = {
        i: loop.add_variable(given[i] if i in given else zeros_like(op.outputs[i]), body.parameters[i].shape)
        for i in active
    }
    with loop.inside():
        seeds = [(body.results[i], gradient) for i, gradient in carried.items()]
        for i in (i for i in given if i >= count):
            saved = body.results[i]
            seeds.append((saved, array_gradients.item(given[i], loop.index, zeros_like(saved))))
        parameters = [body.parameters[i] for i in active]
        found = walker.backpropagate(_own(seeds), [*parameters, *xs], lambda each: each.region is body)
        for variable, parameter, gradient in zip(carried.values(), parameters, found):
            loop.set_next(variable, zeros_like(parameter) if gradient is None else convert(gradient))
    sums = {x: loop.accumulate(x, gradient) for x, gradient in zip(xs, found[len(active) :]) if gradient is not None}
    backward = loop.finish()
    of_initial = [backward.outputs[loop.position(carried[i])] if i in carried else None for i in range(count)]
    return [*of_initial, *_of_captures(op, {x: total(backward) for x, total in sums.items()})]


REGION_GRADIENTS.update({"If": _if_gradient, "While": _while_gradient})
