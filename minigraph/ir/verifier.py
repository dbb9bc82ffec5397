"""Checks what making a node cannot: that values and symbols are defined before use, and that kernels are sound."""

from __future__ import annotations

from collections.abc import Sequence

from minigraph.ir import primitives as p
from minigraph.ir import scalars
from minigraph.ir.core import Block, InvalidProgramError, Node, Program, Type, Value, expect
from minigraph.ir.primitives.collectives import expect_sharding
from minigraph_kernels import sizes
from minigraph_kernels.descriptions import Affine, Apply, Gemm, Kernel, Load, Loop, Pack, Together
from minigraph_kernels.elements import Element
from minigraph_kernels.sizes import Shape


def verify(program: Program) -> None:
    """Raises `InvalidProgramError` if the program is not valid."""
    body = program.body
    expect(len(program.inputs) == len(body.parameters), "each parameter needs a port")
    expect(len(program.outputs) == len(body.results), "each result needs a port")
    expect(
        all(port.kind in ("feed", "variable", "constant") for port in program.inputs), "an input is of no known kind"
    )
    expect(
        all(port.kind in ("fetch", "update", "replacement") for port in program.outputs),
        "an output is of no known kind",
    )
    variables = {
        port.name: value.type for port, value in zip(program.inputs, body.parameters) if port.kind == "variable"
    }
    for port, value in zip(program.outputs, body.results):
        expect(
            port.kind != "update" or variables.get(port.name) == value.type,
            f"{port.name} is not a variable of type {value.type}",
        )
    for port, value in zip((*program.inputs, *program.outputs), (*body.parameters, *body.results)):
        if port.kind not in ("feed", "fetch") and port.name in program.layouts:
            expect_sharding(value.type, program.layouts[port.name])
    symbols = {name for value in body.parameters for size in value.shape if (name := sizes.symbol_name(size))}
    _expect_symbols(sizes.symbols_in(guard.size for guard in program.guards), symbols)
    _verify_block(body, set(), symbols)


def _expect_symbols(used: Sequence[str], defined: set[str]) -> None:
    for name in used:
        expect(name in defined, f"the size {name} is not defined here")


def _expect_shapes(values: Sequence[Value], symbols: set[str]) -> None:
    for value in values:
        _expect_symbols(sizes.symbols_in(value.shape), symbols)
        expect(not any(isinstance(size, int) and size < 0 for size in value.shape), f"{value.type} has a negative size")


def _verify_block(block: Block, values: set[Value], symbols: set[str]) -> None:
    _expect_shapes(block.parameters, symbols)
    values, symbols = {*values, *block.parameters}, set(symbols)
    for node in block.nodes:
        try:
            _verify_node(node, values, symbols)
        except InvalidProgramError as error:
            origin = f" from {node.origin[0]}" if node.origin else ""
            raise InvalidProgramError(f"in {node.primitive.name}{origin}: {error}") from None
    expect(values.issuperset(block.results), "a result is not defined in its block")


def _verify_node(node: Node, values: set[Value], symbols: set[str]) -> None:
    expect(values.issuperset(node.operands), "an operand is used before it is defined")
    expect(values.isdisjoint(node.results), "it appears twice")
    defined = node.primitive.defines
    expect(symbols.isdisjoint(defined), "it defines a size that already has a value")
    for region in node.regions:
        _verify_block(region, values, symbols.union(defined) if isinstance(node.primitive, p.While) else symbols)
    symbols.update(defined)
    _expect_symbols(sizes.symbols_of(node.primitive), symbols)
    _expect_shapes(node.results, symbols)
    values.update(node.results)
    if isinstance(node.primitive, p.Launch):
        buffers = [value.type for value in (*node.operands, *node.results)]
        _verify_kernel(node.primitive.kernel, buffers, len(node.operands))


def _verify_kernel(kernel: Kernel, buffers: Sequence[Type], operand_count: int) -> None:
    match kernel:
        case Together(count, operands, results):
            fits = (count * operands, count * results) == (operand_count, len(buffers) - operand_count)
            expect(fits and count > 0 and results > 0, "it needs a set of buffers for each copy")
            for copy in range(count):
                _verify_kernel(kernel.kernel, [buffers[number] for number in kernel.buffers(copy)], operands)
        case Loop():
            _verify_loop(kernel, buffers, operand_count)
        case Gemm():
            _verify_gemm(kernel, buffers, operand_count)
        case Pack():
            expect([each.element for each in buffers] == [kernel.element] * 2, "it takes one buffer and gives one")
            expect(buffers[1].size == kernel.size, f"its result must have {kernel.size} elements")
            _expect_access(buffers, 0, kernel.element, kernel.gemm.right.at, (*kernel.depth, kernel.columns))


def _expect_access(buffers: Sequence[Type], number: int, element: Element, at: Affine, shape: Shape) -> None:
    expect(0 <= number < len(buffers) and buffers[number].element == element, f"there is no {element} buffer #{number}")
    expect(len(at.strides) == len(shape), "a walk needs a stride for each axis")
    reaches = [(size - 1) * stride for size, stride in zip(shape, at.strides)]
    if all(isinstance(size, int) and size > 0 for size in shape):
        lowest = at.offset + sizes.total(sizes.minimum(reach, 0) for reach in reaches)
        margin = buffers[number].size - 1 - at.offset - sizes.total(sizes.maximum(reach, 0) for reach in reaches)
        expect(
            not any(isinstance(each, int) and each < 0 for each in (lowest, margin)), f"a walk leaves buffer #{number}"
        )


def _verify_loop(loop: Loop, buffers: Sequence[Type], operand_count: int) -> None:
    expect({*loop.reduced, *loop.ordered} <= set(range(len(loop.shape))), "the loop has no such axis")
    elements: list[Element] = []
    for each in loop.instructions:
        uses = each.operands if isinstance(each, Apply) else [each.shift] if isinstance(each, Load) else []
        expect(
            all(use is None or 0 <= use < len(elements) for use in uses), "an instruction is used before it is defined"
        )
        if isinstance(each, Load):
            _expect_access(buffers, each.buffer, each.element, each.at, loop.shape)
        elif isinstance(each, Apply) and each.function not in ("convert", "bitcast"):
            result = p.Map(each.function).infer(*(Type(elements[operand]) for operand in each.operands))
            expect(result.element == each.element, f"this {each.function} gives {result.element}")
        elements.append(each.element)
    for store in loop.stores:
        expect(
            0 <= store.value < len(elements) and store.buffer >= operand_count, "a store must put a value in a result"
        )
        expect(store.combine in (None, *scalars.COMBINERS), f"{store.combine} cannot combine")
        _expect_access(buffers, store.buffer, elements[store.value], store.at, loop.shape)


def _verify_gemm(gemm: Gemm, buffers: Sequence[Type], operand_count: int) -> None:
    for matrix, shape in (
        (gemm.left, (*gemm.rows, *gemm.depth)),
        (gemm.right, (*gemm.depth, gemm.columns)),
        (gemm.product, (*gemm.rows, gemm.columns)),
    ):
        _expect_access(buffers, matrix.buffer, gemm.element, matrix.at, (*gemm.batch, *shape))
    expect(
        gemm.product.buffer >= operand_count and gemm.product.at.strides[-1] == 1,
        "the product must be rows of a result",
    )
    if gemm.epilogue:
        _verify_loop(gemm.epilogue, buffers, operand_count)
