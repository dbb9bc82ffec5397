"""The `assign-mesh` pass."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NoReturn

from minigraph.framework import dtypes, job
from minigraph.framework.shapes import TensorShape
from minigraph.ir.prim import StepFailure
from minigraph.ir.primitives import Shard
from minigraph.ir.sharding import MeshAxis, Sharding, axes_of
from minigraph.ops.core import OPS
from minigraph.ops.distributed import ranks
from minigraph.ops.distributed.tilings import Tiling, tilings_of
from minigraph.ops.state.storage import REF_VARIABLE_TYPES
from minigraph.passes.base import GraphPass
from minigraph.passes.graph import GraphOp, Layout, Output, Placement, StepGraph
from minigraph.passes.sharding.checkpoints import with_partial_checkpoints

_BETWEEN_REPLICAS = {each.type for each in (ranks.sum_across_ranks, ranks.stack_across_ranks, ranks.from_first_rank)}


@dataclass(frozen=True)
class AssignMesh(GraphPass):
    """Reads the step's annotations, checks them against the devices, and finds the mesh axes that they split along.

    In a job of several ranks, the devices are the ranks if any annotation in the graph needs them.
    """

    name = "assign-mesh"

    def __call__(self, graph: StepGraph) -> StepGraph:
        rank, available = job.place() if job.is_launched() and _spans_ranks(graph) else (None, len(graph.devices))
        ops = {**{feed.op: graph.user_ops[feed.op] for feed in graph.feeds}, **graph.ops}
        found, count = [], 1 if rank is None else available
        for op, position, tiling in _annotations(ops.values()):
            wider = math.lcm(count, len(tiling.devices) or 1)
            if max(wider, tiling.devices_needed) <= available:
                found.append((op, position, tiling))
                count = wider
            elif not graph.allow_soft_placement:
                _refuse(op, _complaint(tiling, count, available, rank is not None))
        if not found and rank is None:
            return graph
        axes: dict[tuple[int, ...], MeshAxis] = {}
        tensors, variables = {}, {}
        for op, position, tiling in found:
            is_variable = op.type in (*REF_VARIABLE_TYPES, "VarHandleOp")
            dtype, shape = (op.attrs["dtype"], op.attrs["shape"]) if is_variable else op.outputs[position]
            if dtype.base_dtype in (dtypes.string, dtypes.resource, dtypes.variant):
                continue
            sharding = _sharding(op, tiling, shape, count, axes)
            if not is_variable:
                tensors[Output(op.name, position)] = Shard(sharding, tuple(op.attrs.get("unspecified_dims", ())))
            elif any(sharding) and op.name in graph.ops and (declare := OPS[op.type].state):
                if not shape.is_fully_defined():
                    _refuse(op, f"A variable can be split only if its whole shape is known, but this one's is {shape}.")
                variables[declare(op.name, op.attrs).key] = Layout(sharding, tuple(shape.as_list()))
        placed = graph.replace(placement=Placement(tuple(axes.values()), tensors, variables, rank))
        return placed if rank is None else with_partial_checkpoints(placed)


def _spans_ranks(graph: StepGraph) -> bool:
    """Where the ranks are a strategy's replicas, they hold different values, so a mesh stays within each."""
    ops = list(graph.user_ops.values())
    tilings = [each for *_, each in _annotations(ops)]
    if not tilings or any(op.type in _BETWEEN_REPLICAS for op in ops) or (size := job.place()[1]) == 1:
        return False
    return any(len(each.devices) == size or each.devices_needed > len(graph.devices) for each in tilings)


def _refuse(op: GraphOp, message: str) -> NoReturn:
    raise StepFailure("InvalidArgumentError", f"Cannot shard {op.name}. {message}", op.origin or (op.name,))


def _annotations(ops: Iterable[GraphOp]) -> Iterator[tuple[GraphOp, int, Tiling]]:
    for op in ops:
        try:
            tilings = tilings_of(op.attrs)
        except ValueError as error:
            _refuse(op, str(error))
        yield from ((op, position, each) for position, each in enumerate(tilings[: len(op.outputs)]) if each)


def _complaint(tiling: Tiling, count: int, available: int, is_job: bool) -> str:
    needed, soft = tiling.devices_needed, "or pass ConfigProto(allow_soft_placement=True) to run it unpartitioned."
    if is_job:
        return f"Its mesh, {list(tiling.devices)}, does not fit the job's {available} ranks. Change it, {soft}"
    if needed <= available:
        return (
            f"Its mesh has {len(tiling.devices)} devices and others in this step have {count}, and the session's "
            f"{available} devices cannot hold both evenly. Use one mesh, {soft}"
        )
    return (
        f"Its mesh needs {needed} devices, but the session has {available}. Ask for them with "
        f"ConfigProto(device_count={{'CPU': {needed}}}), launch the script with mpiexec -n {needed}, {soft}"
    )


def _sharding(
    op: GraphOp, tiling: Tiling, shape: TensorShape, count: int, axes: dict[tuple[int, ...], MeshAxis]
) -> Sharding:
    """A mesh of fewer than `count` devices is repeated. Adds the axes that are new to `axes`."""
    if shape.rank is not None and tiling.tiles and len(tiling.tiles) != shape.rank:
        _refuse(op, f"Its annotation is for rank {len(tiling.tiles)}, but it has shape {shape}.")
    sharding: list[MeshAxis | None] = []
    for tiles, parts in zip(tiling.tiles, tiling.parts()):
        repeated = parts * (count // len(parts))
        sharding.append(axes.setdefault(repeated, MeshAxis(f"m{len(axes)}", repeated)) if tiles > 1 else None)
    return tuple(sharding) if axes_of(sharding) else ()
