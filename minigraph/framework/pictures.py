"""A graph in the forms that other tools analyse and draw."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from minigraph.framework.operation import Operation
from minigraph.framework.tensor import Tensor

if TYPE_CHECKING:
    import networkx

_DEEPEST_CLUSTER = 32


def to_networkx(ops: Sequence[Operation]) -> networkx.MultiDiGraph[str]:
    import networkx

    result: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    result.add_nodes_from((op.name, {"type": op.type, "device": op.device}) for op in ops)
    for op in ops:
        for x in _sources(op):
            result.add_edge(x.op.name, op.name, tensor=x.name, dtype=x.dtype.name, shape=str(x.shape), control=False)
        for earlier in op.control_inputs:
            result.add_edge(earlier.name, op.name, control=True)
    return result


def _sources(op: Operation) -> list[Tensor]:
    """Its inputs, and what its branches or its loop's body give."""
    return [*op.inputs, *(tensor for region in op.regions for tensor in region.results.values())]


def _quoted(*lines: str) -> str:
    # Graphviz reads backslashes and HTML entities even between quotes.
    escapes = {ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;", **dict.fromkeys(range(32), " ")}
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'


def to_dot(ops: Sequence[Operation]) -> str:
    lines = ["digraph {", '  node [shape=box, style=rounded, fontname="sans-serif"]', '  edge [fontname="sans-serif"]']
    lines += _clustered(ops)
    for op in ops:
        for x in _sources(op):
            label = x.dtype.name + (f" {x.shape}" if x.shape.rank else "")
            lines.append(f"  {_quoted(x.op.name)} -> {_quoted(op.name)} [label={_quoted(label)}]")
        lines += (f"  {_quoted(earlier.name)} -> {_quoted(op.name)} [style=dashed]" for earlier in op.control_inputs)
    return "\n".join([*lines, "}", ""])


def _clustered(ops: Sequence[Operation], depth: int = 0) -> Iterator[str]:
    """The ops of one scope, with a cluster for each scope in it."""
    scopes: defaultdict[str, list[Operation]] = defaultdict(list)
    indent = "  " * (depth + 1)
    for op in ops:
        *outer, own = op.name.split("/", min(depth + 1, _DEEPEST_CLUSTER))
        if len(outer) > depth:
            scopes["/".join(outer)].append(op)
        else:
            yield f"{indent}{_quoted(op.name)} [label={_quoted(own, op.type, *filter(None, [op.device]))}]"
    for scope, members in scopes.items():
        yield f"{indent}subgraph {_quoted(f'cluster {scope}')} {{"
        yield f"{indent}  label={_quoted(scope.rpartition('/')[2])}"
        yield from _clustered(members, depth + 1)
        yield f"{indent}}}"
