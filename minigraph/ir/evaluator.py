"""Runs a program with NumPy: the reference for generated code, and the engine of steps not worth compiling."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from minigraph.framework import errors
from minigraph.ir import primitives as p
from minigraph.ir.core import Block, Node, Program, Value
from minigraph.ir.prim.checks import StepFailure
from minigraph.ir.scalars import Array
from minigraph.ir.stacking import stack_devices
from minigraph_kernels import sizes

Host: TypeAlias = Callable[[p.HostCall, list[Array]], Sequence[Array]]
"""Performs a `host_call` on its operands."""


def _no_host(call: p.HostCall, operands: list[Array]) -> Sequence[Array]:
    raise ValueError(f"The program calls {call.target!r} on the host, but `evaluate` was given no host.")


def exhausted(error: MemoryError, origin: tuple[str, ...]) -> StepFailure:
    return StepFailure("ResourceExhaustedError", f"OOM when allocating a tensor. {error}".strip(), origin)


def evaluate(program: Program, arguments: Sequence[Array], host: Host = _no_host) -> list[Array]:
    """The results, which may share memory with the arguments and with each other. Raises `StepFailure`."""
    program = stack_devices(program) if program.mesh else program
    evaluator = _Evaluator(host)
    arrays = [np.asarray(argument, value.element.numpy) for value, argument in zip(program.body.parameters, arguments)]
    for parameter, array in zip(program.body.parameters, arrays, strict=True):
        for size, extent in zip(parameter.shape, array.shape, strict=True):
            if name := sizes.symbol_name(size):
                evaluator.symbols.setdefault(name, extent)
            if sizes.evaluate(size, evaluator.symbols) != extent:
                raise ValueError(f"An argument of shape {array.shape} does not fit the parameter {parameter.type}.")
    with np.errstate(all="ignore"):
        return evaluator.run(program.body, arrays)


class _Evaluator:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.symbols: dict[str, int] = {}
        self.values: dict[Value, Array] = {}

    def run(self, block: Block, arguments: Sequence[Array]) -> list[Array]:
        values = self.values
        values.update(zip(block.parameters, arguments))
        last_use = {value: node for node in block.nodes for value in (*node.inputs, *node.results)}
        local = {result for node in block.nodes for result in node.results}.difference(block.results)
        for node in block.nodes:
            try:
                values.update(zip(node.results, self._results(node, [values[operand] for operand in node.operands])))
            except MemoryError as error:
                raise exhausted(error, node.origin) from None
            for value in (*node.inputs, *node.results):
                if last_use[value] is node and value in local:
                    values.pop(value, None)
        return [values[result] for result in block.results]

    def _size(self, size: sizes.Size) -> int:
        return sizes.evaluate(size, self.symbols)

    def _bind(self, primitive: p.If | p.While | p.HostCall, results: Sequence[Array]) -> Sequence[Array]:
        bindings = primitive.bindings([result.shape for result in results])
        self.symbols.update({name: self._size(size) for name, size in bindings.items()})
        return results

    def _results(self, node: Node, operands: list[Array]) -> Sequence[Array]:
        match primitive := node.primitive:
            case p.Check(error, message):
                if not operands[0]:
                    raise StepFailure(error, message.format(*map(int, operands[1:])), node.origin)
            case p.Require(margin, error, message, details):
                if self._size(margin) < 0:
                    raise StepFailure(error, message.format(*map(self._size, details)), node.origin)
            case p.DefineSize(symbol):
                self.symbols[symbol] = min(max(int(operands[0]), 0), sizes.LIMIT)
            case p.Exchange():
                try:
                    return [primitive.evaluate(*operands)]
                except errors.OpError as error:
                    raise StepFailure(type(error).__name__, error.message, node.origin) from None
            case p.If():
                return self._bind(primitive, self.run(node.regions[0 if operands[0] else 1], []))
            case p.While():
                again, *carried = operands
                self._bind(primitive, carried)
                while again:
                    again, *carried = self.run(node.regions[0], carried)
                    self._bind(primitive, carried)
                return carried
            case p.HostCall():
                return self._bind(primitive, self.host(primitive, operands))
            case _:
                results = (sizes.map_sizes(primitive, self._size) if self.symbols else primitive).evaluate(*operands)
                return [results] if isinstance(results, np.ndarray) else results
        return ()
