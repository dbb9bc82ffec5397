"""Regions: the branches of a conditional, and the condition and body of a loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from minigraph.framework.operation import Operation
    from minigraph.framework.tensor import Tensor


class Mirror(NamedTuple):
    """Lets the gradient of a region use that region's tensors. `restore` gives the value that one had back then."""

    forward: Region
    restore: Callable[[Tensor], Tensor]


class Region:
    """Ops that run only when the op that owns them says so. They may use any tensor of the regions around them."""

    def __init__(self, name: str, parent: Region | None) -> None:
        self.name = name
        self.parent = parent
        self.ops: list[Operation] = []
        self.parameters: list[Tensor] = []
        self.results: dict[int, Tensor] = {}
        """By the owner's output that each becomes. A branch lacks those that the other keeps for its gradient."""
        self.residuals: dict[Tensor, Tensor] = {}
        """The tensors that gradients need, each with the owner's output that was added to hand it out."""
        self.mirror: Mirror | None = None

    def captures(self) -> list[Tensor]:
        """The tensors from outside that it uses."""
        used = [*(tensor for op in self.ops for tensor in op.inputs), *self.results.values()]
        return [tensor for tensor in dict.fromkeys(used) if tensor.op.region is not self]


def outward(region: Region | None) -> Iterator[Region]:
    while region is not None:
        yield region
        region = region.parent


def is_visible(op: Operation, region: Region | None) -> bool:
    """Whether the ops of `region` can depend on `op`."""
    return op.region is None or op.region in outward(region)


def _mirror_of(op: Operation, region: Region | None, user: str) -> Mirror:
    for each in outward(region):
        if each.mirror is not None and each.mirror.forward is op.region:
            return each.mirror
    raise ValueError(
        f"Cannot use '{op.name}' as input to {user} because '{op.name}' is in a while loop or a branch of a cond, "
        "and so may not run exactly once. Return it from that function, or create it outside. "
        "A variable created inside a control-flow construct needs a function as its initial value."
        f"\n  in {op.describe()}"
    )


def measuring_place(op_type: str, inputs: Sequence[Tensor], region: Region | None) -> Region | None:
    """The mirrored region in which to make an op that only measures its tensors, so that they need not be kept."""
    if op_type in ("Shape", "ShapeN", "Size", "Rank"):
        for forward in (each.mirror.forward for each in outward(region) if each.mirror):
            if any(x.op.region is forward for x in inputs) and all(is_visible(x.op, forward) for x in inputs):
                return forward
    return None


def admit(tensor: Tensor, region: Region | None, user: str) -> Tensor:
    """The tensor that stands for `tensor` in `region`. Raises `ValueError`, naming `user`, if there can be none."""
    while not is_visible(tensor.op, region):
        tensor = _mirror_of(tensor.op, region, user).restore(tensor)
    return tensor


def admit_controls(ops: list[Operation], region: Region | None, user: str) -> list[Operation]:
    """Leaves out the ops of a mirrored region, which has finished before its gradient starts."""
    return [op for op in ops if is_visible(op, region) or not _mirror_of(op, region, user)]
