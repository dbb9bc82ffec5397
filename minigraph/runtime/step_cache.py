"""Keeps compiled steps on disk, so that a warm start neither lowers nor compiles."""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework.dtypes import DType
from minigraph.framework.shapes import TensorShape
from minigraph.ir import sizes
from minigraph.ops.basic import is_bound_late
from minigraph.ops.core import OPS
from minigraph.ops.core.declaration import HostOpDef
from minigraph.passes import GraphOp, Pipeline, StepGraph, StepSignature
from minigraph.passes.emit import StepInterface
from minigraph_kernels import disk_cache
from minigraph_kernels.cpu.abi import StepCode
from minigraph_kernels.cpu.target import host_target


class CompiledStep(NamedTuple):
    interface: StepInterface
    code: StepCode


class _UncacheableError(Exception):
    """Something that the key cannot cover could change the code."""


def _expect_own(code: Any) -> None:
    # The key covers this package's source, and no other.
    if not code.__module__.startswith("minigraph."):
        raise _UncacheableError


def _plain(value: Any) -> Any:
    """Something whose `repr` tells this value from every other."""
    if value is None or isinstance(value, bool | int | float | str | bytes | DType):
        return value
    if isinstance(value, TensorShape):
        return "shape", value.sizes
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, Mapping):
        return {name: _plain(value[name]) for name in sorted(value)}
    if isinstance(value, np.generic):
        return _plain(np.asarray(value))
    if not isinstance(value, np.ndarray):
        raise _UncacheableError
    distinct = value[(*(slice(None, 1 if stride == 0 else None) for stride in value.strides), ...)]
    content = _plain(list(distinct.flat)) if value.dtype == object else hashlib.sha256(distinct.tobytes()).digest()
    return value.dtype.name, value.shape, distinct.shape, content


def _describe(op: GraphOp) -> tuple[Any, ...]:
    attrs, definition = op.attrs, OPS.get(op.type)
    if definition:
        _expect_own(definition.body)
    if op.type == "Const" and is_bound_late(attrs["value"]):
        attrs = {"late": (attrs["value"].dtype.name, attrs["value"].shape)}
    elif isinstance(definition, HostOpDef) and not definition.has_result_types:
        # Its body reads the attributes from the graph on each run, and lowering never does.
        attrs = {"state": definition.state and definition.state(op.name, attrs).key}
    return (
        op.name,
        op.type,
        op.inputs,
        op.control,
        _plain(attrs),
        _plain(op.outputs),
        op.origin,
        op.region,
        op.regions,
        op.device,
    )


def _parts(graph: StepGraph, signature: StepSignature, pipeline: Pipeline) -> Iterator[Any]:
    yield disk_cache.toolchain_key(host_target()), disk_cache.source_digest(Path(__file__).parents[1]), np.__version__
    for each in pipeline:
        _expect_own(type(each))
        yield each
    yield graph.placement
    yield graph.feeds, graph.fetches, graph.targets, graph.devices, [_plain(graph.describe(x)) for x in graph.feeds]
    yield {
        name: _plain(part) if name == "constants" else part for name, part in vars(signature).items() if name != "hints"
    }
    yield from map(_describe, graph.every_op())


class CacheEntry:
    """The place of one step in the cache."""

    def __init__(self, graph: StepGraph, signature: StepSignature, pipeline: Pipeline) -> None:
        self._hints = signature.hints
        digest = hashlib.sha256()
        self._key: str | None = None
        try:
            for part in _parts(graph, signature, pipeline):
                digest.update(repr(part).encode(errors="backslashreplace"))
        except _UncacheableError:
            return
        self._key = f"step {digest.hexdigest()}"

    def load(self) -> CompiledStep | None:
        """The sizes of this run matter only through the guards, so a step made for other sizes usually fits."""
        while self._key and (payload := disk_cache.load(self._key)):
            # The cache is private and checksummed, and its entries are executed in any case.
            step: CompiledStep = pickle.loads(payload)
            if all((sizes.evaluate(size, self._hints) == 0) == is_zero for size, is_zero in step.interface.guards):
                return step
            self._key += " with other guards"
        return None

    def store(self, step: CompiledStep) -> None:
        if self._key:
            disk_cache.store(self._key, pickle.dumps(step))
