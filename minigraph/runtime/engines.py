"""Decides, from its graph alone, whether a step is compiled or runs on NumPy."""

from __future__ import annotations

from minigraph.ops.core import OPS
from minigraph.ops.core.declaration import HostOpDef
from minigraph.passes import StepGraph

# Ops that only move values about. Compiling a step of these alone would cost more than it could ever save.
_PLAIN_TYPES = frozenset(
    {"Assign", "AssignVariableOp", "Const", "Identity", "IdentityN", "IsVariableInitialized", "NoOp", "Placeholder"}
    | {"PlaceholderWithDefault", "ReadVariableOp", "VarHandleOp", "VarIsInitializedOp", "Variable", "VariableV2"}
    | {"_Blame"}
)
# About how many numbers NumPy draws in the time that it takes to compile the draw.
_DRAWS_PER_COMPILATION = {"RandomUniform": 4_000_000, "RandomStandardNormal": 3_000_000, "TruncatedNormal": 1_500_000}


def is_worth_compiling(graph: StepGraph) -> bool:
    """False if the step only initializes, restores, saves, reads or assigns, unless it draws many random numbers."""
    initializing: set[str] = set()
    for op in reversed(list(graph.ops.values())):
        if op.attrs.get("_is_initializer") or op.name in initializing:
            initializing.update(graph.dependencies(op))
        elif op.type in ("Pack", "Select", "SelectV2") and op.outputs[0][0].name == "string":
            continue  # A sharded saver puts the names of its files together with these.
        elif op.type not in _PLAIN_TYPES and not isinstance(OPS.get(op.type), HostOpDef):
            return True
    draws = [
        (op.type, op.outputs[0][1].num_elements() or 0)
        for op in graph.ops.values()
        if op.type in _DRAWS_PER_COMPILATION
    ]
    return sum(count / _DRAWS_PER_COMPILATION[kind] for kind, count in draws) > len(set(draws))
