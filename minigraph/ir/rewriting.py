"""Makes a new program from an old one, node by node."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from minigraph.ir.builder import Builder
from minigraph.ir.core import Block, Node, Program, Value, expect
from minigraph_kernels import sizes

Rewrite: TypeAlias = Callable[[Node], Value | Sequence[Value] | None]
"""Sees a node whose operands are already rewritten. Builds replacements for its results with `prim`, or gives None."""


def symbols_in_use(program: Program) -> set[str]:
    fed = sizes.symbols_in(size for parameter in program.body.parameters for size in parameter.shape)
    return {*fed, *(name for node in program.body.walk() for name in node.primitive.defines)}


class Rewriter:
    """Without a function it copies the program, but for what a subclass does differently."""

    def __init__(self, program: Program, function: Rewrite = lambda node: None) -> None:
        self.program, self.function = program, function
        self.builder = Builder(taken=symbols_in_use(program))
        self.replaced: dict[Value, Value] = {}

    def run(self) -> Program:
        with self.builder.active():
            return self.program.with_body(self.block(self.program.body))

    def block(self, block: Block) -> Block:
        parameters = tuple(Value(each.type, name=each.name) for each in block.parameters)
        with self.builder.nested() as nodes:
            results = self.inline(block, parameters)
        return Block(parameters, tuple(nodes), results)

    def inline(self, block: Block, arguments: Sequence[Value]) -> tuple[Value, ...]:
        """Rewrites a block's nodes into the one being built."""
        self.replaced.update(zip(block.parameters, arguments))
        for node in block.nodes:
            self.replaced.update(zip(node.results, self.node(node)))
        return tuple(self.replaced[result] for result in block.results)

    def node(self, old: Node) -> Sequence[Value]:
        operands = [self.replaced[operand] for operand in old.operands]
        return self.place(Node(old.primitive, operands, [self.block(region) for region in old.regions], old.origin))

    def place(self, node: Node) -> Sequence[Value]:
        """Adds the node, or whatever the function builds in its stead."""
        self.builder.origin = node.origin
        replacement = self.function(node)
        if replacement is None:
            self.builder.nodes.append(node)
            return node.results
        values = [replacement] if isinstance(replacement, Value) else replacement
        is_alike = [value.type for value in values] == [result.type for result in node.results]
        expect(is_alike, f"a rewrite of {node.primitive.name} changed the types of its results")
        return values


def rewrite(program: Program, function: Rewrite) -> Program:
    """Offers each node, those in regions included, to `function`."""
    return Rewriter(program, function).run()
