"""Finds the ops that others depend on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from minigraph.framework.operation import Operation


def ancestors(ops: Iterable[Operation], *, with_control: bool) -> Iterator[Operation]:
    """These ops and all that they need, each once: for inputs, for the results of regions, and perhaps for control."""
    pending = list(dict.fromkeys(ops))
    seen = set(pending)
    while pending:
        yield (op := pending.pop())
        tensors = [*op.inputs, *(result for region in op.regions for result in region.results.values())]
        for source in [*(tensor.op for tensor in tensors), *(op.control_inputs if with_control else ())]:
            if source not in seen:
                seen.add(source)
                pending.append(source)
