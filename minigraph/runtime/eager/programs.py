"""Runs the short program of one op with as little Python as its primitives' own rules allow."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.ir import Element, Node, Program, Value, evaluate, scalars
from minigraph.ir import primitives as p
from minigraph.ir.contents import LARGEST
from minigraph.ir.prim import StepFailure
from minigraph.ir.primitives.views import static
from minigraph.ir.scalars import Array
from minigraph_kernels import philox

_MOST_PACKED_BLOCKS = 128
_MOST_COPIED = 1024

Runner = Callable[[Sequence[Array]], Sequence[Array]]


class _Instruction(NamedTuple):
    function: Callable[..., Any]
    operands: Sequence[Value]
    result: Value | None


def runner_for(program: Program) -> Runner:
    """Takes the program's arguments, which must fit its parameters, and gives its results."""
    nodes = program.body.nodes
    if not all(isinstance(node.primitive, p.Check) or _is_plain(node) for node in nodes):
        return functools.partial(evaluate, program)
    known: dict[Value, Array] = {}
    instructions = []
    with np.errstate(all="ignore"):
        for node in nodes:
            instruction = _instruction(node)
            is_small = instruction.result is not None and node.result.size <= LARGEST  # type: ignore[operator]
            if is_small and all(operand in known for operand in instruction.operands):
                known[node.result] = instruction.function(*(known[operand] for operand in instruction.operands))
            else:
                instructions.append(instruction)
    return _sequence(program, _needed(instructions, program.body.results), known)


def _is_plain(node: Node) -> bool:
    return len(node.results) == 1 and not (node.regions or node.has_effect or node.primitive.defines or node.symbols())


def _needed(instructions: list[_Instruction], results: Sequence[Value]) -> list[_Instruction]:
    used, kept = set(results), []
    for each in reversed(instructions):
        if each.result is None or each.result in used:
            used.update(each.operands)
            kept.append(each)
    return kept[::-1]


def _sequence(program: Program, instructions: list[_Instruction], known: dict[Value, Array]) -> Runner:
    # The values of a run form one list, to which each instruction appends.
    values = [*program.body.parameters, *known, *(each.result for each in instructions)]
    positions = {value: position for position, value in enumerate(values)}
    steps = [(each.function, [positions[operand] for operand in each.operands]) for each in instructions]
    constants, results = list(known.values()), [positions[result] for result in program.body.results]

    @np.errstate(all="ignore")
    def run(arguments: Sequence[Array]) -> list[Array]:
        arrays = [*arguments, *constants]
        at = arrays.__getitem__
        for function, operands in steps:
            arrays.append(function(*map(at, operands)))
        return [*map(at, results)]

    return run


def _instruction(node: Node) -> _Instruction:
    match node.primitive:
        case p.Check():
            return _Instruction(functools.partial(_check, node), node.operands, None)
        case p.Map(name) if is_native(name, node.operands[-1].element):
            return _elementwise(scalars.FUNCTIONS[name].numpy, node)
        case p.Reduce(name, axes):
            return _Instruction(_reduction(name, axes, node.result.element), node.operands, node.result)
        case p.Slice(start, shape, step) if 0 not in shape and all(stride > 0 for stride in static(step)):
            bounds = zip(static(start), static(shape), static(step))
            index = [slice(first, first + (count - 1) * stride + 1, stride) for first, count, stride in bounds]
            return _Instruction(operator.itemgetter((*index, ...)), node.operands, node.result)
        case p.RandomBits(int(count), stride) if 0 < count <= _MOST_PACKED_BLOCKS:
            return _Instruction(_packed_philox(count, stride), node.operands, node.result)
        case p.Reshape(shape):
            return _Instruction(operator.methodcaller("reshape", static(shape)), node.operands, node.result)
        case p.Broadcast() if node.result.size <= _MOST_COPIED:  # type: ignore[operator]
            return _Instruction(functools.partial(_repeated, static(node.result.shape)), node.operands, node.result)
        case p.Convert(element) if (
            element in (Element.F32, Element.F64) and not node.operands[0].element.is_narrow_float
        ):
            return _Instruction(operator.methodcaller("astype", element.numpy), node.operands, node.result)
        case p.Transpose(perm):
            return _Instruction(operator.methodcaller("transpose", perm), node.operands, node.result)
        case p.Contract() as product if function := _matrix_product(*product.terms):
            return _Instruction(function, node.operands, node.result)
    return _Instruction(node.primitive.evaluate, node.operands, node.result)


def _repeated(shape: Sequence[int], x: Array) -> Array:
    """A small copy costs less than a view with strides of zero."""
    result = np.empty(shape, x.dtype)
    result[...] = x
    return result


def _check(node: Node, holds: Array, *details: Array) -> None:
    assert isinstance(node.primitive, p.Check)
    if not holds:
        raise StepFailure(node.primitive.error, node.primitive.message.format(*map(int, details)), node.origin)


def is_native(name: str, element: Element) -> bool:
    """Whether NumPy's function gives the result as it is."""
    is_direct = name == "select" or isinstance(scalars.FUNCTIONS[name].numpy, np.ufunc)
    return (is_direct and element is not Element.OBJECT and not element.is_narrow_float) or (
        name == "div" and element in (Element.F32, Element.F64)
    )


def _elementwise(function: Callable[..., Any], node: Node) -> _Instruction:
    # NumPy broadcasts for less than it costs to make the views.
    operands = [x.operands[0] if isinstance(x.primitive, p.Broadcast) else x for x in node.operands]
    shapes: Any = [x.shape for x in operands]
    if np.broadcast_shapes(*shapes) != node.result.shape:
        operands = list(node.operands)
    if node.result.rank:
        return _Instruction(function, operands, node.result)
    return _Instruction(lambda *arrays: np.asarray(function(*arrays)), operands, node.result)


def _reduction(name: str, axes: tuple[int, ...], element: Element) -> Callable[[Array], Array]:
    reduce, initial, dtype = scalars.combiner(name).reduce, element.identity(name), element.numpy
    wide = np.dtype(np.float64) if element.is_float and name == "add" else dtype
    return lambda x: np.asarray(reduce(x, axes, wide, initial=initial), dtype)


def _packed_philox(count: int, stride: int) -> Callable[[Array], Array]:
    """Each word of all the blocks is one Python integer, in lanes of 64 bits, so that a round is a few operations."""
    ones = sum(1 << 64 * lane for lane in range(count))
    offsets = sum(lane * stride << 64 * lane for lane in range(count))
    mask, (first_factor, second_factor), (first_step, second_step) = (
        0xFFFFFFFF * ones,
        philox.MULTIPLIERS,
        philox.KEY_STEPS,
    )

    def blocks(state: Array) -> Array:
        key, low, high = state.tolist()
        if (low + count * stride) >> 64:
            return philox.blocks(state, count, stride)  # The counter would carry into the next lane.
        counters, first_key, second_key = low * ones + offsets, key & 0xFFFFFFFF, key >> 32
        a, b, c, d = counters & mask, counters >> 32 & mask, (high & 0xFFFFFFFF) * ones, (high >> 32) * ones
        for _ in range(philox.ROUNDS):
            first, second = a * first_factor, c * second_factor
            a, b = (second >> 32 ^ b ^ first_key * ones) & mask, second & mask
            c, d = (first >> 32 ^ d ^ second_key * ones) & mask, first & mask
            first_key, second_key = first_key + first_step & 0xFFFFFFFF, second_key + second_step & 0xFFFFFFFF
        halves = (a | b << 32).to_bytes(8 * count, "little") + (c | d << 32).to_bytes(8 * count, "little")
        return np.frombuffer(halves, "<u4").reshape(2, count, 2).transpose(1, 0, 2).reshape(count, 4)

    return blocks


def _matrix_product(left: str, right: str, result: str) -> Callable[[Array, Array], Array] | None:
    """Planning a general contraction takes longer than multiplying small matrices."""
    if not (len(left) == len(right) == len(result) == 2 and len({*left, *right}) == 3):
        return None
    rows, columns = result[0], result[1]
    if rows not in left or rows in right or columns not in right or columns in left:
        return None
    flips_left, flips_right = left[1] == rows, right[0] == columns
    return lambda x, y: np.matmul(x.T if flips_left else x, y.T if flips_right else y)
