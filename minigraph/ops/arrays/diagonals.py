"""Diagonals and bands of matrices.

Diagonal `k` holds the elements whose column minus row is `k`. A band of several is stored as rows, from the highest
down, each starting at the left and padded at the right.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.operation import Operation
from minigraph.framework.tensor import Tensor
from minigraph.ir import Element, Shape, Size, Value, prim, sizes
from minigraph.ops import arrays
from minigraph.ops.arrays.common import derived_or, position_along, require_rank_at_least
from minigraph.ops.arrays.filling import zero_of
from minigraph.ops.core import INDEX, TypeAttr, op, unchanged

_INTEGERS = dict.fromkeys(["k", "num_rows", "num_cols"], dtypes.int32)


class _Band(NamedTuple):
    low: int = 0
    high: int = 0

    @staticmethod
    def of(k: Value) -> _Band:
        ends = prim.static_ints(k, "k")
        if k.rank > 1 or len(ends) not in (1, 2) or ends[0] > ends[-1]:
            prim.fail("k must be one diagonal, or the lowest and the highest of a band, but is {}", ends)
        return _Band(ends[0], ends[-1])

    def stored_shape(self, rows: Size, columns: Size) -> Shape:
        """Requires that the band is inside such a matrix."""
        for k in self:
            if k:
                margin = columns - 1 - k if k > 0 else rows - 1 + k
                prim.require_nonnegative(margin, "Diagonal {} is outside a matrix of shape {}", k, (rows, columns))
        length = sizes.minimum(rows + min(self.high, 0), columns - max(self.low, 0))
        return (length,) if self.low == self.high else (self.high - self.low + 1, length)


def _row_and_column(shape: Shape) -> tuple[Value, Value]:
    return position_along(shape, len(shape) - 2), position_along(shape, len(shape) - 1)


def _batch_positions(shape: Shape) -> list[Value]:
    return [position_along(shape, axis) for axis in range(len(shape) - 2)]


def _with_band(matrices: Value, diagonals: Value, band: _Band) -> Value:
    require_rank_at_least(matrices, 2, "input")
    batch, shape = matrices.shape[:-2], matrices.shape
    stored = batch + band.stored_shape(*shape[-2:])
    message = "The diagonal must have shape {} for an input of shape {}, but has shape {}"
    diagonals = prim.conform(diagonals, stored, message, stored, shape, diagonals.shape)
    row, column = _row_and_column(shape)
    if band == _Band() and shape[-2] == shape[-1]:
        return prim.select(prim.eq(row, column), prim.expand_dims(diagonals, len(batch)), matrices)
    k = column - row
    which = [] if band.low == band.high else [band.high - k]
    values = prim.gather(diagonals, [*_batch_positions(shape), *which, prim.min(row, column)])
    return prim.select((k >= band.low) & (k <= band.high), values, matrices)


def _band_of(matrices: Value, band: _Band, padding: Value) -> Value:
    require_rank_at_least(matrices, 2, "input")
    batch, (rows, columns) = matrices.shape[:-2], matrices.shape[-2:]
    stored = band.stored_shape(rows, columns)
    if band.low == band.high:
        start = band.low if band.low >= 0 else -band.low * columns
        return prim.slice_axis(
            prim.reshape(matrices, (*batch, rows * columns)), len(batch), start, stored[0], columns + 1
        )
    which, step = _row_and_column(batch + stored)
    k = band.high - which
    row, column = step + prim.max(-k, 0), step + prim.max(k, 0)
    values = prim.gather(matrices, [*_batch_positions(batch + stored), row, column])
    return prim.select((row < rows) & (column < columns), values, padding)


def _square_from(diagonal: Value) -> Value:
    require_rank_at_least(diagonal, 1, "diagonal")
    return _with_band(prim.zeros((*diagonal.shape, diagonal.shape[-1]), diagonal.element), diagonal, _Band())


@op("Diag")
def diag(diagonal: Value) -> Value:
    """A tensor of twice the rank, with `diagonal[i...]` at `[i..., i...]` and zeros elsewhere."""
    require_rank_at_least(diagonal, 1, "diagonal")
    return prim.reshape(_square_from(prim.flatten(diagonal)), diagonal.shape * 2)


@op("DiagPart")
def diag_part(input: Value) -> Value:
    """The elements at `[i..., i...]` of a tensor whose shape is two equal halves."""
    if input.rank == 0 or input.rank % 2:
        prim.fail("Input must have even and non-zero rank, input rank is {}", input.rank)
    half = prim.common_shape([input.shape[: input.rank // 2], input.shape[input.rank // 2 :]])
    input = prim.conform(input, half * 2, "Invalid shape {}: its two halves must be equal", input.shape)
    count = sizes.product(half)
    return prim.reshape(prim.slice_axis(prim.flatten(input), 0, 0, count, count + 1), half)


@diag.gradient
def _diag_gradient(op: Operation, grad: Tensor) -> Tensor:
    return diag_part(grad)


@diag_part.gradient
def _diag_part_gradient(op: Operation, grad: Tensor) -> Tensor:
    return diag(grad)


@op("MatrixDiag")
def _matrix_diag(diagonal: Value) -> Value:
    return _square_from(diagonal)


@op("MatrixDiagV2", types=_INTEGERS, ranks={"num_rows": 0, "num_cols": 0, "padding_value": 0})
def _matrix_diag_v2(diagonal: Value, k: Value, num_rows: Value, num_cols: Value, padding_value: Value) -> Value:
    band = _Band.of(k)
    own_axes = 1 if band.low == band.high else 2
    require_rank_at_least(diagonal, own_axes, "diagonal")
    least = diagonal.shape[-1] - min(band.high, 0), diagonal.shape[-1] + max(band.low, 0)
    asked = prim.static_int(num_rows, "num_rows"), prim.static_int(num_cols, "num_cols")
    counts = [sizes.maximum(*least)] * 2 if asked == (-1, -1) else [b if a == -1 else a for a, b in zip(asked, least)]
    for count, needed in zip(counts, least):
        prim.require_nonnegative(count - needed, "A matrix of shape {} is too small for the diagonal", counts)
    return _with_band(prim.broadcast_to(padding_value, (*diagonal.shape[:-own_axes], *counts)), diagonal, band)


@op("MatrixDiagPart")
def _matrix_diag_part(input: Value) -> Value:
    return _band_of(input, _Band(), prim.zeros((), input.element))


@op("MatrixDiagPartV2", types=_INTEGERS, ranks={"padding_value": 0})
def _matrix_diag_part_v2(input: Value, k: Value, padding_value: Value) -> Value:
    return _band_of(input, _Band.of(k), padding_value)


@op("MatrixSetDiag", shape=derived_or(unchanged))
def _matrix_set_diag(input: Value, diagonal: Value) -> Value:
    return _with_band(input, diagonal, _Band())


@op("MatrixSetDiagV2", types=_INTEGERS, shape=derived_or(unchanged))
def _matrix_set_diag_v2(input: Value, diagonal: Value, k: Value) -> Value:
    return _with_band(input, diagonal, _Band.of(k))


def _is_number(value: Any, number: int) -> bool:
    return isinstance(value, int | float) and value == number


def _padding(value: Any, like: Tensor) -> Any:
    return zero_of(like.dtype.base_dtype) if _is_number(value, 0) else value


def matrix_diag(
    diagonal: Any, name: str | None = "diag", k: Any = 0, num_rows: Any = -1, num_cols: Any = -1, padding_value: Any = 0
) -> Tensor:
    """Matrices with `diagonal` on diagonal `k`, or on the band that a pair spans, and `padding_value` elsewhere."""
    if all(map(_is_number, (k, num_rows, num_cols, padding_value), (0, -1, -1, 0))):
        return _matrix_diag(diagonal, name)
    diagonal = convert(diagonal)
    return _matrix_diag_v2(diagonal, k, num_rows, num_cols, _padding(padding_value, diagonal), name)


def matrix_diag_part(input: Any, name: str | None = "diag_part", k: Any = 0, padding_value: Any = 0) -> Tensor:
    """Diagonal `k` of each matrix, or the band that a pair spans, in which `padding_value` fills short diagonals."""
    if _is_number(k, 0):
        return _matrix_diag_part(input, name)
    input = convert(input)
    return _matrix_diag_part_v2(input, k, _padding(padding_value, input), name)


def matrix_set_diag(input: Any, diagonal: Any, name: str | None = "set_diag", k: Any = 0) -> Tensor:
    """The matrices with diagonal `k`, or the band that a pair spans, replaced."""
    return (
        _matrix_set_diag(input, diagonal, name) if _is_number(k, 0) else _matrix_set_diag_v2(input, diagonal, k, name)
    )


def _k_of(op: Operation, position: int) -> Any:
    return op.inputs[position] if op.type.endswith("V2") else 0


@_matrix_diag.gradient
@_matrix_diag_v2.gradient
def _matrix_diag_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    return [matrix_diag_part(grad, k=_k_of(op, 1)), *(None for _ in op.inputs[1:])]


@_matrix_diag_part.gradient
@_matrix_diag_part_v2.gradient
def _matrix_diag_part_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    return [matrix_set_diag(arrays.zeros_like(op.inputs[0]), grad, k=_k_of(op, 1)), *(None for _ in op.inputs[1:])]


@_matrix_set_diag.gradient
@_matrix_set_diag_v2.gradient
def _matrix_set_diag_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    k = _k_of(op, 2)
    rest = matrix_set_diag(grad, arrays.zeros_like(op.inputs[1]), k=k)
    return [rest, matrix_diag_part(grad, k=k), *(None for _ in op.inputs[2:])]


@op(
    "MatrixBandPart",
    types=dict.fromkeys(["num_lower", "num_upper"], TypeAttr("Tindex", INDEX, dtypes.int64)),
    ranks={"num_lower": 0, "num_upper": 0},
    shape=unchanged,
)
def matrix_band_part(input: Value, num_lower: Value, num_upper: Value) -> Value:
    """Zeroes all but so many diagonals below and above the main one. A negative number keeps that whole side."""
    require_rank_at_least(input, 2, "input")
    lower, upper = prim.convert(num_lower, Element.I64), prim.convert(num_upper, Element.I64)
    message = "{} must be negative or less or equal to number of {} ({}) got: {}"
    prim.check(lower <= input.shape[-2], message, "num_lower", "rows", input.shape[-2], lower)
    prim.check(upper <= input.shape[-1], message, "num_upper", "columns", input.shape[-1], upper)
    row, column = _row_and_column(input.shape)
    is_kept = ((lower < 0) | (row - column <= lower)) & ((upper < 0) | (column - row <= upper))
    return prim.select(is_kept, input, prim.zeros((), input.element))


@matrix_band_part.gradient
def _matrix_band_part_gradient(op: Operation, grad: Tensor) -> tuple[Tensor, None, None]:
    return matrix_band_part(grad, *op.inputs[1:]), None, None
