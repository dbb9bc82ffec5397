"""Steps that run as native code."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from minigraph.framework import job
from minigraph.ir import Element, Port
from minigraph.ir.prim import StepFailure
from minigraph.ir.scalars import Array
from minigraph.passes import StepGraph
from minigraph.passes.emit import EXCHANGE_FAILURE, StepInterface, is_passed
from minigraph.runtime.bridge import Handles, HostBridge
from minigraph.runtime.host import Host, unboxed
from minigraph.runtime.ranks import exchange_failure, exchange_table
from minigraph.runtime.steps import Quick, Step, fetched
from minigraph.runtime.storage import Claim, Storage
from minigraph_kernels.cpu import pool
from minigraph_kernels.cpu.abi import StepCode
from minigraph_kernels.cpu.executable import Executable, Passed, Workspace


class Workspaces:
    """A session's scratch memory: one for all the calls that hold the GIL, and one for each other running call."""

    def __init__(self, storage: Storage, threads: int) -> None:
        self.threads = threads or job.cpu_share(pool.available_cpus())
        self._busy = storage.busy
        self.release()

    def release(self) -> None:
        self.quick = Workspace(self._busy)
        self.free: list[Workspace] = []

    def take(self) -> Workspace:
        try:
            return self.free.pop()
        except IndexError:
            return Workspace()


def _fail(interface: StepInterface, record: bytes) -> NoReturn:
    number, *details = np.frombuffer(record, np.int64).tolist()
    if interface.failures[number] == EXCHANGE_FAILURE:
        raise exchange_failure(interface.exchange_sites[details[0]], details[1])
    error, message, origin = interface.failures[number]
    raise StepFailure(error, message.format(*details), origin)


class NativeStep(Step):
    def __init__(
        self, graph: StepGraph, storage: Storage, workspaces: Workspaces, interface: StepInterface, code: StepCode
    ) -> None:
        super().__init__(graph, storage, interface.inputs, interface.outputs, interface.guards)
        self.interface, self._workspaces = interface, workspaces
        self.has_exchanges = bool(interface.exchange_sites)
        self._executable = Executable(code)
        self._threads = workspaces.threads if code.may_fork else 1
        inputs = dict(zip(self.inputs, interface.input_types))
        self._passed = {port: type for port, type in inputs.items() if is_passed(port, type)}
        outputs = zip(self.outputs, interface.output_types)
        self._returned = [(port, type) for port, type in outputs if port.kind != "update"]
        types = (*interface.input_types, *interface.output_types)
        self._is_plain = not (
            interface.host_sites
            or any(type.element is Element.OBJECT for type in types)
            or any(port.kind == "replacement" for port in self.outputs)
        )
        """Whether Python has nothing to do before, during or after the call."""

    def _array(self, port: Port, feeds: Mapping[str, Array]) -> Array:
        array = self.argument(port, feeds)
        return np.require(array, requirements=["C", "A"]) if port.kind == "constant" else array

    def _bind(self, positions: Mapping[Port, int], layout: Sequence[int | None]) -> Quick:
        inputs = [
            Passed(positions[port], self._passed[port].element.stored) if port in positions else self._array(port, {})
            for port in self.inputs
        ]
        inputs += [exchange_table(self.interface.exchange_sites)] if self.has_exchanges else []
        results = [type.element.stored for _, type in self._returned]
        return self._executable.bind(inputs, results, layout, functools.partial(_fail, self.interface))

    def quick(self, feed_names: Sequence[str], layout: Sequence[int | None]) -> Quick | None:
        if not self._is_plain or self.has_exchanges or any(port.kind != "feed" for port in self._passed):
            return None
        self._workspaces.quick.prepare(self.interface.cell_count, self._threads)
        positions = {Port("feed", name): position for position, name in enumerate(feed_names)}
        return self._bind(positions, layout)

    def run(self, feeds: Mapping[str, Array], claim: Claim) -> list[Any]:
        if not self.has_exchanges:
            return self._run(feeds, claim)
        with job.join().lock:
            job.join().expect_working()
            return self._run(feeds, claim)

    def _run(self, feeds: Mapping[str, Array], claim: Claim) -> list[Any]:
        function = self.storage.bindings.get(self)
        if function is None:
            positions = {port: position for position, port in enumerate(self._passed)}
            function = self.storage.bindings[self] = self._bind(positions, range(len(self._returned)))
        arguments = [self._array(port, feeds) for port in self._passed]
        workspace = self._workspaces.take()
        try:
            workspace.prepare(self.interface.cell_count, self._threads)
            if self._is_plain:
                return _call(function, workspace, arguments)
            handles = Handles(self.interface.strings)
            bridge = HostBridge(self.interface, Host(self.graph, self.storage, claim), handles)
            workspace.set_host(bridge)
            return self._deliver(_call(function, workspace, [*map(handles.encode, arguments)]), handles)
        finally:
            self._workspaces.free.append(workspace)

    def _deliver(self, results: Sequence[Any], handles: Handles) -> list[Any]:
        values = []
        for (port, type), result in zip(self._returned, results):
            array = unboxed(handles.decode(np.asarray(result), type.element))
            if port.kind == "fetch":
                values.append(fetched(array))
            else:
                self.storage.put(port.name, array)
        return values


def _call(function: Callable[..., list[Any] | None], workspace: Workspace, arguments: Sequence[Array]) -> list[Any]:
    results = function(workspace.words, *arguments)
    assert results is not None, "a step declined the arguments that it was chosen for"
    return results
