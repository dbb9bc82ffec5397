"""Products in Einstein's notation."""

from __future__ import annotations

import re
import string
from collections.abc import Collection, Sequence
from typing import Any

from minigraph.framework import Operation, Tensor, convert_to_tensor, name_scope
from minigraph.ir import Size, Value, prim
from minigraph.ops import arrays
from minigraph.ops.core import NUMERIC, op
from minigraph.ops.maths.broadcasts import sum_like

_ELLIPSIS = "."
"""A term holds `...` as one character."""
_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"


def _parse(equation: str, count: int) -> tuple[list[str], str]:
    """The terms of the inputs and of the output."""
    text = "".join(equation.split())
    if not re.fullmatch(f"{_TERM}(,{_TERM})*(->{_TERM})?", text):
        raise ValueError(f"Indices have incorrect format: {equation}")
    left, arrow, output = text.replace("...", _ELLIPSIS).partition("->")
    terms = left.split(",")
    if len(terms) != count:
        raise ValueError(f'Got {count} arguments for equation "{equation}", expecting {len(terms)}')
    if not arrow:
        output = "".join(sorted(c for c in set(left) - {","} if c == _ELLIPSIS or left.count(c) == 1))
    if unknown := set(output) - set(left) - {_ELLIPSIS}:
        raise ValueError(f"Unknown output axes: {''.join(sorted(unknown))}")
    if len(set(output)) < len(output):
        raise ValueError(f"An axis appears more than once in the output of {equation}")
    return terms, output


def _spell(terms: Sequence[str], output: str) -> str:
    return f"{','.join(terms)}->{output}".replace(_ELLIPSIS, "...")


def _unique(term: str) -> str:
    return "".join(dict.fromkeys(term))


def spare_letters(taken: Collection[str], count: int) -> str:
    spare = "".join(letter for letter in string.ascii_letters if letter not in taken)
    if len(spare) < count:
        raise ValueError(f"A product can have at most {len(string.ascii_letters)} different axes.")
    return spare[:count]


def _arranged(x: Value, term: str, order: str) -> Value:
    return prim.transpose(x, [term.index(letter) for letter in order])


def _diagonal(x: Value, term: str) -> tuple[Value, str]:
    for letter in _unique(term):
        axes = [axis for axis, each in enumerate(term) if each == letter]
        if len(axes) > 1:
            x = prim.transpose(x, axes + [axis for axis in range(x.rank) if axis not in axes])
            for size in x.shape[1 : len(axes)]:
                prim.require_equal(size, x.shape[0], "The axes named {} differ: {} vs. {}", letter, x.shape[0], size)
            x, term = prim.gather(x, [prim.iota(x.shape[:1])] * len(axes)), letter + term.replace(letter, "")
    return x, term


def _sum_all_but(x: Value, term: str, wanted: str) -> tuple[Value, str]:
    summed = prim.reduce("add", x, [axis for axis, letter in enumerate(term) if letter not in wanted])
    return summed, "".join(letter for letter in term if letter in wanted)


def _stretched(x: Value, term: str, extents: dict[str, Size]) -> tuple[Value, str]:
    """Broadcasts to `extents`, except that an axis of size 1 is dropped: a product need not repeat it."""
    kept = {c: size for c, size in zip(term, x.shape) if size != 1 or extents.get(c, 1) == 1}
    x = prim.reshape(x, [*kept.values()])
    return prim.broadcast_to(x, [extents.get(letter, size) for letter, size in kept.items()]), "".join(kept)


def broadcast_product(x: Value, left: str, y: Value, right: str, output: str, batch: str) -> Value:
    """As `prim.contract`, but the axes named in `batch`, which the output has, broadcast."""
    shared = [letter for letter in batch if letter in left and letter in right]
    shapes = (tuple(value.shape[term.index(letter)] for letter in shared) for value, term in ((x, left), (y, right)))
    extents = dict(zip(shared, prim.broadcast_shapes(*shapes)))
    (x, left), (y, right) = _stretched(x, left, extents), _stretched(y, right, extents)
    return prim.contract(f"{left},{right}->{output}", x, y)


@op("Einsum", dtypes=NUMERIC)
def einsum_op(inputs: list[Value], *, equation: str) -> Value:
    try:
        terms, output = _parse(equation, len(inputs))
    except ValueError as error:
        prim.fail("{}", str(error))
    if len(inputs) > 2:
        prim.fail("Expected 1 or 2 inputs but got: {}", len(inputs))
    unnamed = [x.rank - len(term.replace(_ELLIPSIS, "")) for x, term in zip(inputs, terms)]
    for x, term, count in zip(inputs, terms, unnamed):
        if count < 0 or (count and _ELLIPSIS not in term):
            prim.fail("An input of rank {} does not match its term in {}", x.rank, equation)
    if any(unnamed) and _ELLIPSIS not in output:
        prim.fail("The output of {} needs an ellipsis, since those of the inputs stand for axes", equation)
    batch = spare_letters(equation, max(unnamed))
    output = output.replace(_ELLIPSIS, batch)
    terms = [term.replace(_ELLIPSIS, batch[len(batch) - count :]) for term, count in zip(terms, unnamed)]
    (x, left), *others = map(_diagonal, inputs, terms)
    if not others:
        return _arranged(*_sum_all_but(x, left, output), output)
    ((y, right),) = others
    (x, left), (y, right) = _sum_all_but(x, left, right + output), _sum_all_but(y, right, left + output)
    return broadcast_product(x, left, y, right, output, batch)


def _chain(operands: Sequence[Tensor], terms: Sequence[str], output: str, name: str | None = None) -> Tensor:
    """Multiplies from left to right, two at a time."""
    while len(operands) > 2:
        needed = "".join(terms[2:]) + output + _ELLIPSIS
        partial = "".join(letter for letter in _unique(terms[0] + terms[1]) if letter in needed)
        operands = [einsum_op(operands[:2], _spell(terms[:2], partial)), *operands[2:]]
        terms = [partial, *terms[2:]]
    return einsum_op(operands, _spell(terms, output), name)


def _extent(x: Tensor, term: str, position: int) -> Tensor:
    return arrays.shape(x)[position - len(term) if _ELLIPSIS in term[:position] else position]


def _input_gradient(x: Tensor, term: str, operands: list[Tensor], terms: list[str]) -> Tensor:
    """`operands` are the gradient of the output, and the other input if there is one."""
    rank = operands[0].shape.rank
    if _ELLIPSIS not in term and _ELLIPSIS in terms[0] and rank is not None:
        # Axes that have letters can be summed inside the product.
        batch = spare_letters("".join(terms) + term, rank - len(terms[0]) + 1)
        terms = [each.replace(_ELLIPSIS, batch) for each in terms]
    may_broadcast = any(_ELLIPSIS in each for each in terms[1:])
    own = ""
    for position, letter in enumerate(term):
        if letter in own:
            # An identity matrix puts the gradient on the diagonal that was taken.
            twin = spare_letters("".join(terms) + term, 1)
            operands.append(arrays.eye(_extent(x, term, position), dtype=x.dtype.base_dtype))
            terms.append(letter + twin)
            letter = twin
        elif letter != _ELLIPSIS and letter not in "".join(terms):
            operands.append(arrays.ones([_extent(x, term, position)], x.dtype.base_dtype))
            terms.append(letter)
        own += letter
    if not may_broadcast:
        return _chain(operands, terms, own)
    aligned = _ELLIPSIS + own.replace(_ELLIPSIS, "")
    if own in (aligned, aligned[1:]):
        return sum_like(_chain(operands, terms, aligned), x)
    return _chain([sum_like(_chain(operands, terms, aligned), _chain([x], [own], aligned))], [aligned], own)


@einsum_op.gradient
def _einsum_gradient(op: Operation, grad: Tensor) -> list[Tensor]:
    inputs = list(op.inputs)
    terms, output = _parse(op.attrs["equation"], len(inputs))
    return [
        _input_gradient(x, terms[i], [grad, *inputs[:i], *inputs[i + 1 :]], [output, *terms[:i], *terms[i + 1 :]])
        for i, x in enumerate(inputs)
    ]


def einsum(equation: str, *inputs: Any, name: str | None = None) -> Tensor:
    """Multiplies tensors whose axes `equation` names, as in `"ij,jk->ik"`, and sums those that the output lacks."""
    terms, output = _parse(equation, len(inputs))
    with name_scope(name, "einsum", inputs):
        return _chain([convert_to_tensor(x) for x in inputs], terms, output)
