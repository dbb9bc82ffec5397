"""Reads a program back from its text."""

from __future__ import annotations

import dataclasses
import functools
import typing
from collections import ChainMap
from typing import Any

from minigraph.ir import primitives as p
from minigraph.ir import scalars
from minigraph.ir.core import PRIMITIVES, Block, Guard, InvalidProgramError, Node, Port, Primitive, Program, Type, Value
from minigraph.ir.sharding import MeshAxis, Sharding, are_independent, regular_mesh
from minigraph.ir.tokens import Tokens
from minigraph.ir.verifier import verify
from minigraph_kernels.descriptions import (
    Affine,
    Apply,
    Argsort,
    Gemm,
    Instruction,
    Kernel,
    Literal,
    Load,
    Loop,
    Matrix,
    Pack,
    Philox,
    Position,
    Store,
    Together,
)
from minigraph_kernels.schedule import Place
from minigraph_kernels.sizes import Size


def parse(text: str) -> Program:
    """The verified program. Raises `InvalidProgramError`, which names the line, if the text is not one."""
    tokens = Tokens(text)
    try:
        program = _Parser(tokens).program()
    except RecursionError:
        tokens.fail("the text is nested too deeply")
    verify(program)
    return program


@functools.cache
def _annotations(kind: type) -> list[Any]:
    hints = typing.get_type_hints(kind)
    return [hints[field.name] for field in dataclasses.fields(kind) if not field.kw_only]


def _read_fields(tokens: Tokens, kind: Any) -> Any:
    return kind(*(tokens.field(annotation) for annotation in _annotations(kind)))


class _Parser:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.values: ChainMap[str, Value] = ChainMap()

    def program(self) -> Program:
        tokens = self.tokens
        tokens.skip_line_ends()
        rank = self._mesh() if tokens.accept("mesh") else None
        tokens.expect("func")
        tokens.expect("@")
        name = tokens.word()
        inputs = tokens.bracketed(self._input, "()")
        declared = None
        if tokens.accept("->"):
            declared = tokens.bracketed(tokens.type, "()") if tokens.peek() == "(" else tokens.separated(tokens.type)
        tokens.expect("{")
        tokens.skip_line_ends()
        guards = []
        while tokens.accept("assume"):
            guards.append(Guard(tokens.factor(), tokens.match("zero|nonzero", "zero or nonzero") == "zero"))
            tokens.skip_line_ends()
        layouts = {}
        while tokens.accept("stored"):
            key = tokens.text()
            layouts[key] = tokens.field(Sharding)
            tokens.skip_line_ends()
        nodes = self._nodes("return")
        outputs = tokens.separated(lambda: (self._use(), self._port())) if tokens.peek().startswith("%") else ()
        results = tuple(value for value, _ in outputs)
        if declared not in (None, tuple(value.type for value in results)):
            tokens.fail(
                f"it returns ({', '.join(str(value.type) for value in results)}), which is not what it declares"
            )
        self._close()
        tokens.skip_line_ends()
        tokens.match("", "the end of the text")
        ports = tuple(port or Port("fetch", str(position)) for position, (_, port) in enumerate(outputs))
        body = Block(tuple(value for value, _ in inputs), nodes, results)
        program = Program(body, tuple(port for _, port in inputs), ports, tuple(guards), name)
        return dataclasses.replace(program, mesh=tuple(tokens.mesh.values()), layouts=layouts, rank=rank)

    def _mesh(self) -> int | None:
        """Reads the axes, and returns the rank if one follows."""
        tokens = self.tokens

        def entry() -> tuple[str, Any]:
            name = tokens.word()
            tokens.expect("=")
            return name, tokens.bracketed(tokens.integer) if tokens.peek() == "[" else tokens.integer()

        entries = dict(tokens.bracketed(entry, "{}"))
        if all(isinstance(each, int) and each > 0 for each in entries.values()):
            mesh = regular_mesh(entries)
        else:
            mesh = tuple(MeshAxis(name, parts if isinstance(parts, tuple) else ()) for name, parts in entries.items())
        counts = {len(axis.parts) for axis in mesh}
        if len(counts) != 1 or not all(x.parts and min(x.parts) == 0 and are_independent((x,)) for x in mesh):
            tokens.fail("each axis of a mesh must deal out its parts evenly, to the same devices")
        tokens.mesh = {axis.name: axis for axis in mesh}
        rank = tokens.integer() if tokens.accept("rank") else None
        if rank not in (None, *range(min(counts))):
            tokens.fail("the mesh has no such rank")
        tokens.skip_line_ends()
        return rank

    def _close(self) -> None:
        self.tokens.skip_line_ends()
        self.tokens.expect("}")

    def _port(self) -> Port | None:
        return Port(self.tokens.word(), self.tokens.text()) if self.tokens.accept("as") else None

    def _input(self) -> tuple[Value, Port]:
        value = self._parameter()
        return value, self._port() or Port("feed", str(value.name))

    def _target(self) -> tuple[str, Place | None]:
        tokens = self.tokens
        name = tokens.match(r"%\w+", "a value")[1:]
        return name, Place(tokens.word(), tokens.integer()) if tokens.accept("@") else None

    def _define(self, value: Value, name: str, place: Place | None) -> Value:
        if name in self.values:
            self.tokens.fail(f"%{name} is defined twice")
        value.name, value.place = name, place
        self.values[name] = value
        return value

    def _parameter(self) -> Value:
        target = self._target()
        self.tokens.expect(":")
        type, sharding = self.tokens.sharded_type()
        value = Value(type)
        value.sharding = sharding
        return self._define(value, *target)

    def _use(self) -> Value:
        name = self.tokens.match(r"%\w+", "a value")[1:]
        if name not in self.values:
            self.tokens.fail(f"%{name} is not defined here")
        return self.values[name]

    def _uses(self) -> tuple[Value, ...]:
        return self.tokens.separated(self._use) if self.tokens.peek().startswith("%") else ()

    def _nodes(self, terminator: str) -> tuple[Node, ...]:
        nodes = []
        self.tokens.skip_line_ends()
        while not self.tokens.accept(terminator):
            nodes.append(self._node())
            self.tokens.expect("\n")
            self.tokens.skip_line_ends()
        return tuple(nodes)

    def _region(self) -> Block:
        self.values = self.values.new_child()
        parameters = self.tokens.bracketed(self._parameter, "()")
        self.tokens.expect("{")
        block = Block(parameters, self._nodes("yield"), self._uses())
        self._close()
        self.values = self.values.parents
        return block

    def _node(self) -> Node:
        tokens = self.tokens
        targets = tokens.separated(self._target) if tokens.peek().startswith("%") else ()
        if targets:
            tokens.expect("=")
        name = tokens.word()
        primitive: Primitive | None = None
        if name == "launch":
            types, bases = (tokens.field(annotation) for annotation in _annotations(p.Launch)[:2])
        elif name in scalars.FUNCTIONS:
            primitive = p.Map(name)
        elif name in PRIMITIVES:
            primitive = _read_fields(tokens, PRIMITIVES[name])
        else:
            tokens.fail(f"there is no primitive {name!r}")
        operands = self._uses()
        if isinstance(primitive, p.Collective):
            over, within = (tokens.separated(tokens.mesh_axis) if tokens.accept(w) else () for w in ("over", "within"))
            primitive = dataclasses.replace(primitive, over=over, within=within)
        stated: tuple[Type, ...] | None = None
        sharding = None
        if tokens.accept(":"):
            written = tokens.bracketed(tokens.sharded_type, "()")
            for operand, (type, split) in zip(operands, written):
                operand.sharding = split if split and type == operand.type else operand.sharding
            tokens.expect("->")
            result_type, sharding = tokens.sharded_type()
            stated = (*(type for type, _ in written), result_type)
        origin = tokens.bracketed(tokens.text) if tokens.accept("from") else ()
        primitive = primitive or p.Launch(types, bases, _KernelParser(tokens).kernel())
        regions = []
        while tokens.accept("do"):
            regions.append(self._region())
        try:
            node = Node(primitive, operands, regions, origin)
        except InvalidProgramError as error:
            tokens.fail(str(error))
        if stated not in (None, tuple(value.type for value in (*operands, *node.results))):
            tokens.fail(f"the stated types are not those of this {name}")
        if len(targets) != len(node.results):
            tokens.fail(f"this {name} has {len(node.results)} results, not {len(targets)}")
        for result, target in zip(node.results, targets):
            self._define(result, *target).sharding = sharding
        return node


class _KernelParser:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens

    def kernel(self) -> Kernel:
        kind = self.tokens.match("together|loop|gemm|pack|philox|argsort", "a kernel")
        if kind == "together":
            return Together(self.tokens.integer(), self.tokens.integer(), self.tokens.integer(), self.kernel())
        if kind == "loop":
            return self._loop()
        if kind == "gemm":
            return self._gemm()
        kernel: Kernel = _read_fields(self.tokens, {"pack": Pack, "philox": Philox, "argsort": Argsort}[kind])
        return kernel

    def _numbered(self, sigil: str) -> int:
        self.tokens.expect(sigil)
        return self.tokens.integer()

    def _walk(self) -> tuple[Affine, int | None]:
        tokens = self.tokens
        strides, shift = tokens.shape(), None
        offset: Size = 0
        while tokens.accept("+"):
            if tokens.peek() == "$":
                shift = self._numbered("$")
            else:
                offset = tokens.factor()
        return Affine(offset, strides), shift

    def _open(self) -> int:
        parts = self.tokens.integer() if self.tokens.accept("parts") else 1
        self.tokens.expect("{")
        self.tokens.skip_line_ends()
        return parts

    def _instruction(self) -> Instruction:
        tokens = self.tokens
        name = tokens.word()
        if name == "literal":
            array = tokens.array()
            if array.shape or array.dtype == object:
                tokens.fail("a literal is one number")
            return Literal.of(array)
        if name == "position":
            return Position(self._walk()[0])
        element = tokens.element()
        if name == "load":
            return Load(element, self._numbered("#"), *self._walk())
        return Apply(name, element, tokens.separated(lambda: self._numbered("$")))

    def _loop(self) -> Loop:
        tokens = self.tokens
        shape = tokens.shape()
        reduced, ordered = (
            tokens.bracketed(tokens.integer) if tokens.accept(kind) else () for kind in ("reduced", "ordered")
        )
        parts = self._open()
        instructions: list[Instruction] = []
        stores = []
        while not tokens.accept("}"):
            if tokens.accept("store"):
                buffer, (at, shift) = self._numbered("#"), self._walk()
                tokens.expect("=")
                combine = None if tokens.peek() == "$" else tokens.word()
                stores.append(Store(buffer, at, self._numbered("$"), combine, shift))
            elif self._numbered("$") == len(instructions):
                tokens.expect("=")
                instructions.append(self._instruction())
            else:
                tokens.fail("instructions must be numbered in order")
            tokens.skip_line_ends()
        return Loop(shape, tuple(instructions), tuple(stores), reduced, ordered, parts)

    def _gemm(self) -> Gemm:
        tokens = self.tokens
        element = tokens.element()

        def labelled(label: str) -> Tokens:
            tokens.skip_line_ends()
            tokens.expect(label)
            return tokens

        batch, rows, depth = (labelled(label).shape() for label in ("batch", "rows", "depth"))
        columns, accumulates, is_packed = labelled("columns").factor(), *map(tokens.accept, ("accumulates", "packed"))
        parts = self._open()
        matrices = []
        for role in ("left", "right", "product"):
            labelled(role)
            matrices.append(Matrix(self._numbered("#"), self._walk()[0]))
        tokens.skip_line_ends()
        epilogue = self._loop() if tokens.accept("loop") else None
        labelled("}")
        left, right, product = matrices
        return Gemm(element, batch, rows, depth, columns, left, right, product, parts, epilogue, accumulates, is_packed)
