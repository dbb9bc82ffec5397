"""How branches, loops and tensor arrays become primitives."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from minigraph.ops.control.lowered import sums
from minigraph.ops.control.lowered.branches import lower_if
from minigraph.ops.control.lowered.forms import ABSENT, AbsentError, Flow
from minigraph.ops.control.lowered.loops import lower_while
from minigraph.ops.control.lowered.regions import RegionBody
from minigraph.ops.core import Boxed, Lowered, Slot, read

__all__ = ["ABSENT", "PARAMETER", "REGION_LOWERINGS", "AbsentError", "RegionBody", "crossing", "lower_on_flows"]

PARAMETER = "_Arg"
"""The type of the op that stands for a loop variable inside the loop."""

REGION_LOWERINGS = {"If": lower_if, "While": lower_while}


def crossing(thing: Lowered, is_resource: bool) -> Lowered:
    """`thing` as it enters or leaves a region. A ref variable is read there, and a resource is not."""
    return read(thing) if isinstance(thing, Slot | Boxed) and not is_resource else sums.stored(thing)


def lower_on_flows(op_type: str, inputs: Sequence[Lowered]) -> Lowered | None:
    """A flow is a float to the graph, so ordinary ops add up the gradients of arrays. None for any other op."""
    if op_type in ("Add", "AddV2", "AddN", "StopGradient") and any(isinstance(x, Flow) for x in inputs):
        return functools.reduce(sums.add, inputs)
    return None
