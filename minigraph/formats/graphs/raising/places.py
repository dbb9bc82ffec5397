"""Decides which region each imported op goes in, and carries tensors from one region to another.

A file has no regions. A node runs if its inputs are alive, and a `Switch` keeps only one of its outputs alive. So each
value has a guard, the predicates under which it is alive, and an op goes in the branches that its guard names. An `If`
takes more ops only until something uses a result of it; ops with the same guard then go in a new one. That keeps the
graph free of cycles, and gives a stored gradient its own `If`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from minigraph.formats.graphs.nodes import MAX_BRANCH_NESTING
from minigraph.framework import Graph, Operation, Tensor, TensorShape, constant, dtypes
from minigraph.framework.regions import Region, is_visible
from minigraph.ops.basic import identity
from minigraph.ops.control import array_gradients
from minigraph.ops.control.gradients import mirror, residual_output
from minigraph.ops.control.owners import Loop, add_if, add_output, set_result
from minigraph.ops.core import partial_value

Guard = tuple[tuple[Tensor, bool], ...]


@dataclass(eq=False)
class Pile:
    """A stack or list on which a loop leaves `item` in each iteration, for the loop that is its gradient."""

    item: Held = None
    bodies: tuple[Region, ...] = ()
    """The loops that push, outermost first."""


@dataclass(frozen=True, eq=False)
class GradientArray:
    """The handle of the hidden array in which TensorFlow adds up the gradient of a tensor array."""

    handle: Tensor
    flow: Tensor


@dataclass(frozen=True, eq=False)
class Wrapped:
    """An optional, in which a branch leaves `item` for its gradient."""

    item: Held
    is_zeros: bool = False
    """Whether it holds zeros like `item` instead."""


@dataclass(frozen=True, eq=False)
class Choice:
    """What the branches of an `If` leave for its gradient in one output. The two need have nothing in common."""

    question: Hashable
    """Is the same for the `If` and its gradient."""
    if_true: Held
    if_false: Held


Held: TypeAlias = Tensor | Pile | GradientArray | Wrapped | Choice | None


class Source(NamedTuple):
    """What an output of a node stands for. Whatever uses it must run after `waits`."""

    value: Held = None
    guard: Guard = ()
    waits: tuple[Operation, ...] = ()


def joint(sources: Iterable[Source], value: Held = None) -> Source:
    """`value`, alive when all the sources are, and after all that they wait for."""
    listed = list(sources)
    guard = tuple(dict.fromkeys(each for x in sorted(listed, key=lambda x: -len(x.guard)) for each in x.guard))
    if len(guard) > MAX_BRANCH_NESTING:
        raise ValueError(f"Conditionals may nest at most {MAX_BRANCH_NESTING} deep.")
    return Source(value, guard, tuple(dict.fromkeys(op for source in listed for op in source.waits)))


def tensor_of(source: Source) -> Tensor:
    if not isinstance(source.value, Tensor):
        raise ValueError("An input is not a tensor.")
    return source.value


class Places:
    """The regions of one import."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.root = graph.current_region
        self.loops: list[Loop] = []
        """Those being built, outermost first."""
        self.taken: dict[Hashable, bool] = {}
        """What is decided around the function or loop being built: predicates, and the questions of `Choice`s."""
        self._owners: dict[Region, Operation] = {}
        self._open: dict[tuple[Region | None, Tensor], Operation] = {}
        self._keys: dict[Operation, tuple[Region | None, Tensor]] = {}
        self._closes: dict[Operation, Operation] = {}

    def adopt(self, owner: Operation) -> Operation:
        self._owners.update(dict.fromkeys(owner.regions, owner))
        return owner

    def _close(self, op: Operation) -> None:
        owner = self._closes.get(op, op)
        if owner in self._keys and self._open.get(self._keys[owner]) is owner:
            del self._open[self._keys[owner]]

    def conditional(self, region: Region | None, predicate: Tensor) -> Operation:
        """The `If` on `predicate` that is still open in `region`."""
        if (region, predicate) not in self._open:
            self._close(predicate.op)
            with self.graph.inside(region):
                branches = [self.graph.new_region(role) for role in ("then", "else")]
                self._open[region, predicate] = self.adopt(add_if(self.bring(predicate, region), branches))
            self._keys[self._open[region, predicate]] = region, predicate
        return self._open[region, predicate]

    def region_for(self, base: Region | None, guard: Guard, sources: Iterable[Source]) -> Region | None:
        """Where an op with this guard goes, given that it uses `sources`."""
        for source in sources:
            for op in (*source.waits, *([source.value.op] if isinstance(source.value, Tensor) else [])):
                self._close(op)
        for predicate, is_true in guard:
            base = self.conditional(base, predicate).regions[not is_true]
        return base

    def bring(self, tensor: Tensor, region: Region | None) -> Tensor:
        """The tensor that stands for `tensor` in `region`."""
        while (home := tensor.op.region) is not None and not is_visible(tensor.op, region):
            owner = self._owners.get(home)
            mirrors = [loop.body.mirror for loop in self.loops if loop.body.mirror and loop.body.mirror.forward is home]
            if mirrors:
                tensor = mirrors[-1].restore(tensor)
            elif owner is not None and owner.type == "If":
                self._close(owner)
                known, tensor = partial_value(tensor), residual_output(owner, home, tensor, tensor.dtype, tensor.shape)
                tensor.static_value_cache = known
            else:
                raise ValueError(f"{tensor.name} is used outside its loop.")
        return tensor

    def pushed(self, held: Held) -> Held:
        """What a loop saves when it pushes `held`. If it popped that itself, it must save its own copy."""
        region = held.op.region if isinstance(held, Tensor) else None
        mirrored = {loop.body.mirror.forward for loop in self.loops if loop.body.mirror}
        while region is not None and region not in mirrored:
            region = region.parent
        return self.bring(held, self.loops[-1].body) if region and isinstance(held, Tensor) else held

    def controls(self, waits: Iterable[Operation], region: Region | None) -> list[Operation]:
        """Ops that `region` can wait for in place of `waits`."""

        def token(op: Operation) -> Operation:
            with self.graph.inside(op.region), self.graph.control_dependencies([op]):
                done = constant(True, name="done")
            with self.graph.inside(region):
                return identity(self.bring(done, region), "done").op

        return [op if is_visible(op, region) else token(op) for op in waits]

    def settled(self, source: Source, region: Region | None) -> Tensor:
        """A tensor for `region` that does the waiting of `source` itself."""
        tensor = self.bring(tensor_of(source), region)
        if not source.waits:
            return tensor
        controls = self.controls(source.waits, region)
        with self.graph.inside(region), self.graph.control_dependencies(controls):
            return identity(tensor)

    def add_result(self, owner: Operation, sides: Sequence[Source]) -> Tensor:
        """A new output of an `If`, from what its true and its false branch give."""
        if_true, if_false = results = [self.settled(side, region) for side, region in zip(sides, owner.regions)]
        if if_true.dtype.base_dtype is not if_false.dtype.base_dtype:
            raise ValueError(f"The branches give different types: {if_true.dtype.name} and {if_false.dtype.name}.")
        for region, result in zip(owner.regions, results):
            set_result(region, len(owner.outputs), result)
        return add_output(owner, if_true.dtype, if_true.shape.most_specific_compatible_shape(if_false.shape))

    def merge(self, owner: Operation, make: Callable[[], Operation]) -> None:
        """`make` gives the op that names a result of `owner`. That is not yet a use of it, but a use of that op is."""
        self._closes[make()] = owner
        self._open[self._keys[owner]] = owner

    def mirror(self, loop: Loop, forward: Region) -> None:
        """Makes `loop` the one that visits the iterations of the body `forward`, from last to first."""
        if loop.body.mirror is None and forward in self._owners:
            owner = self._owners[forward]
            with loop.inside():
                index = self.bring(owner.outputs[0], loop.body) - 1 - loop.counter

            def fetch(tensor: Tensor) -> Tensor:
                stack = residual_output(owner, forward, tensor, dtypes.float32, TensorShape(()))
                return array_gradients.residual(self.bring(stack, loop.body), index, tensor.dtype)

            mirror(forward, loop.body, fetch)
        elif loop.body.mirror is None or loop.body.mirror.forward is not forward:
            raise ValueError("A loop may take the saved values of only one other loop, which must have ended.")

    def finish(self) -> None:
        """Gives each owner what its regions have come to capture. Inner ones go first."""

        def depth(region: Region | None) -> int:
            return 0 if region is None else 1 + depth(region.parent)

        for owner in sorted(dict.fromkeys(self._owners.values()), key=lambda op: -depth(op.region)):
            known = set(owner.inputs[owner.attrs["N"] :])
            for tensor in dict.fromkeys(x for region in owner.regions for x in region.captures() if x not in known):
                owner.inputs += (tensor,)
                tensor._consumers.append(owner)
