"""The text form of a program. A primitive's fields are printed in order, so a new primitive needs nothing here."""

from __future__ import annotations

import dataclasses
import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from minigraph.ir import primitives as p
from minigraph.ir.core import Block, Node, Port, Program, Type, Value
from minigraph.ir.sharding import Axes, MeshAxis, regular_mesh
from minigraph_kernels.descriptions import (
    Affine,
    Apply,
    Gemm,
    Instruction,
    Kernel,
    Literal,
    Load,
    Loop,
    Position,
    Store,
    Together,
)
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Polynomial

WORD = r"[A-Za-z_][A-Za-z0-9_]*"


def format_field(field: Any, nested: bool = False) -> str:
    if isinstance(field, Type):
        return str(field)
    if field is None or isinstance(field, MeshAxis):
        return field.name if field else "_"
    if isinstance(field, tuple):
        return f"[{', '.join(format_field(item, nested=True) for item in field)}]"
    if isinstance(field, Polynomial) and not nested:
        return f"({field})"
    if isinstance(field, str):
        return field if re.fullmatch(WORD, field) else json.dumps(field)
    if isinstance(field, np.ndarray):
        return f"{Type(Element.of(field.dtype), field.shape)} [{', '.join(map(_format_number, field.flat))}]"
    return str(field)


def _format_number(number: Any) -> str:
    if isinstance(number, bytes):
        return json.dumps(number.decode("latin-1"))
    if isinstance(number, np.complexfloating):
        return json.dumps(str(number))
    # NumPy prints the shortest digits that read back as the same number, but not for bfloat16.
    return str(number if isinstance(number, np.number | np.bool_) else np.float32(number)).lower()


def _format_fields(data: Any) -> list[str]:
    return [format_field(getattr(data, field.name)) for field in dataclasses.fields(data) if not field.kw_only]


def sharded_type(value: Value) -> str:
    """Its type, with the mesh axis after each size that is split."""
    axes = value.sharding or (None,) * value.rank
    shape = (f"{size}@{axis.name}" if axis else str(size) for size, axis in zip(value.shape, axes))
    return f"{value.element}[{', '.join(shape)}]"


def format_scope(collective: p.Collective) -> str:
    groups = {"over": collective.over, "within": collective.within}
    return " ".join(f"{word} {', '.join(axis.name for axis in axes)}" for word, axes in groups.items() if axes)


def format_mesh(mesh: Axes) -> str:
    """A grid is given by its sizes, and any other mesh by the part that each device holds."""
    extents = {axis.name: axis.size for axis in mesh}
    is_grid = math.prod(extents.values()) == len(mesh[0].parts) and mesh == regular_mesh(extents)
    return f"mesh {{{', '.join(f'{x.name} = {x.size if is_grid else format_field(x.parts)}' for x in mesh)}}}"


def _walk(at: Affine, shift: int | None = None) -> str:
    offset = "" if at.offset == 0 else f" + {format_field(at.offset)}"
    return format_field(at.strides) + offset + ("" if shift is None else f" + ${shift}")


def _instruction(instruction: Instruction) -> str:
    match instruction:
        case Literal():
            return f"literal {format_field(instruction.array)}"
        case Position(at):
            return f"position {_walk(at)}"
        case Load(element, buffer, at, shift):
            return f"load {element} #{buffer} {_walk(at, shift)}"
        case Apply(function, element, operands):
            return f"{function} {element} {', '.join(f'${operand}' for operand in operands)}"


def _store(store: Store) -> str:
    return f"store #{store.buffer} {_walk(store.at, store.shift)} = {store.combine or ''} ${store.value}".replace(
        "=  ", "= "
    )


def _indented(lines: Sequence[str] | Iterator[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def kernel_heading(kernel: Kernel) -> str:
    parts = f" parts {kernel.parts}" if isinstance(kernel, Loop | Gemm) and kernel.parts > 1 else ""
    match kernel:
        case Together(count, operands, results, inner):
            return f"together {count} {operands} {results} {kernel_heading(inner)}"
        case Loop(shape, _, _, reduced, ordered):
            axes = (
                f" {kind} {format_field(axes)}" for kind, axes in (("reduced", reduced), ("ordered", ordered)) if axes
            )
            return f"loop {format_field(shape)}{''.join(axes)}{parts}"
        case Gemm(element, batch, rows, depth, columns):
            groups = {"batch": batch, "rows": rows, "depth": depth, "columns": columns}
            words = [f"{name} {format_field(group)}" for name, group in groups.items()]
            words += ["accumulates"] * kernel.accumulates + ["packed"] * kernel.is_packed
            return f"gemm {element} {' '.join(words)}{parts}"
    return " ".join([type(kernel).__name__.lower(), *_format_fields(kernel)])


def _kernel_lines(kernel: Kernel) -> list[str]:
    match kernel:
        case Together():
            first, *rest = _kernel_lines(kernel.kernel)
            return [kernel_heading(kernel) + " {" * first.endswith("{"), *rest]
        case Loop():
            body = [f"${number} = {_instruction(each)}" for number, each in enumerate(kernel.instructions)]
            body += map(_store, kernel.stores)
        case Gemm():
            matrices = {"left": kernel.left, "right": kernel.right, "product": kernel.product}
            body = [f"{role} #{matrix.buffer} {_walk(matrix.at)}" for role, matrix in matrices.items()]
            body += _kernel_lines(kernel.epilogue) if kernel.epilogue else []
        case _:
            return [kernel_heading(kernel)]
    return [kernel_heading(kernel) + " {", *_indented(body), "}"]


def format_kernel(kernel: Kernel) -> str:
    return "\n".join(_kernel_lines(kernel))


class _Printer:
    def __init__(self) -> None:
        self.names: dict[Value, str] = {}
        self.taken: set[str] = set()
        self.count = 0

    def define(self, value: Value) -> str:
        name = re.sub(r"[^A-Za-z0-9_]", "_", (value.name or "").removesuffix(":0"))
        while not name or name in self.taken:
            name, self.count = str(self.count), self.count + 1
        self.taken.add(name)
        self.names[value] = f"%{name}"
        return f"%{name}" + (f" @{value.place.space} {value.place.position}" if value.place else "")

    def use(self, values: Sequence[Value]) -> str:
        return ", ".join(self.names.get(value, "%undefined") for value in values)

    def node(self, node: Node) -> list[str]:
        primitive = node.primitive
        if isinstance(primitive, p.Launch):
            words = ["launch", format_field(primitive.types), format_field(primitive.bases)]
        else:
            words = (
                [primitive.function] if isinstance(primitive, p.Map) else [primitive.name, *_format_fields(primitive)]
            )
        words += [self.use(node.operands)] if node.operands else []
        words += [format_scope(primitive)] if isinstance(primitive, p.Collective) else []
        # Regions come first, so that values are numbered in the order in which they are computed.
        bodies = [self.region(region) for region in node.regions]
        if node.results:
            words.insert(0, ", ".join(map(self.define, node.results)) + " =")
        if len(node.results) == 1 and not isinstance(primitive, p.Launch | p.Constant) and not bodies:
            words.append(f": ({', '.join(map(sharded_type, node.operands))}) -> {sharded_type(node.result)}")
        words += [f"from {format_field(node.origin)}"] if node.origin else []
        lines = [" ".join(words)]
        for first, *rest in [_kernel_lines(primitive.kernel)] if isinstance(primitive, p.Launch) else bodies:
            lines[-1] += f" {first}"
            lines += rest
        return lines

    def region(self, block: Block) -> list[str]:
        parameters = ", ".join(f"{self.define(each)}: {sharded_type(each)}" for each in block.parameters)
        body = [line for node in block.nodes for line in self.node(node)]
        return [f"do ({parameters}) {{", *_indented([*body, f"yield {self.use(block.results)}".rstrip()]), "}"]


def _port(port: Port, usual: Port) -> str:
    return "" if port == usual else f" as {port.kind} {format_field(port.name)}"


def format_program(program: Program) -> str:
    printer, body = _Printer(), program.body
    parameters = [
        f"{printer.define(value)}: {sharded_type(value)}{_port(port, Port('feed', printer.names[value][1:]))}"
        for value, port in zip(body.parameters, program.inputs)
    ]
    lines = [f"assume {format_field(size)} {'zero' if is_zero else 'nonzero'}" for size, is_zero in program.guards]
    lines += (f"stored {format_field(key)} {format_field(layout)}" for key, layout in program.layouts.items())
    lines += (line for node in body.nodes for line in printer.node(node))
    results = (
        printer.use([value]) + _port(port, Port("fetch", str(i)))
        for i, (value, port) in enumerate(zip(body.results, program.outputs))
    )
    lines.append(f"return {', '.join(results)}".rstrip())
    signature = (
        f"func @{program.name}({', '.join(parameters)}) -> {', '.join(str(each.type) for each in body.results) or '()'}"
    )
    heading = (
        [format_mesh(program.mesh) + ("" if program.rank is None else f" rank {program.rank}")] if program.mesh else []
    )
    return "\n".join([*heading, signature + " {", *_indented(lines), "}"])
