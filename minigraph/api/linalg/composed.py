"""Operators that are built as dense matrices, from other operators or from a few vectors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.linalg.operators import (
    LinearOperator,
    LinearOperatorFullMatrix,
    settled,
    shared_hints,
    with_common_batch,
)
from minigraph.framework import Tensor, convert_to_tensor, dtypes
from minigraph.ops import arrays, linalg, maths
from minigraph.ops.linalg.routines import adjoint_of

_KEPT_HINTS = ("is_non_singular", "is_self_adjoint", "is_positive_definite")


def _hints_of(operator: LinearOperator) -> dict[str, Any]:
    return {key: getattr(operator, key) for key in _KEPT_HINTS}


def _named(given: dict[str, Any], default: str) -> dict[str, Any]:
    return {**given, "name": given.get("name") or default}


class _Folded(LinearOperatorFullMatrix):
    _infix: str
    """What stands between the names of the parts in the default name."""
    _combine: Callable[[Tensor, Tensor], Tensor]
    _inherited: tuple[str, ...] = _KEPT_HINTS
    """The hints that hold for the result if they hold for all its parts."""

    def __init__(self, operators: Sequence[LinearOperator], *hints: Any, **named_hints: Any) -> None:
        self.operators = list(operators)
        if not self.operators:
            raise ValueError("Expected a non-empty list of operators.")
        dense = functools.reduce(type(self)._combine, [each.to_dense() for each in self.operators])
        given = settled(hints, named_hints, **shared_hints(self.operators, *self._inherited))
        super().__init__(dense, **_named(given, self._infix.join(each.name for each in self.operators)))


class LinearOperatorComposition(_Folded):
    """The product of operators."""

    _infix = "_o_"
    _inherited = ("is_non_singular",)

    @staticmethod
    def _combine(a: Tensor, b: Tensor) -> Tensor:
        return a @ b


class LinearOperatorKronecker(_Folded):
    """The Kronecker product of operators."""

    _infix = "_x_"

    @staticmethod
    def _combine(a: Tensor, b: Tensor) -> Tensor:
        blocks = a[..., :, None, :, None] * b[..., None, :, None, :]
        area = arrays.shape(a)[-2:] * arrays.shape(b)[-2:]
        return arrays.reshape(blocks, arrays.concat([arrays.shape(blocks)[:-4], area], 0))


class LinearOperatorBlockDiag(_Folded):
    """Operators along a diagonal."""

    _infix = "_ds_"

    @staticmethod
    def _combine(a: Tensor, b: Tensor) -> Tensor:
        a, b = with_common_batch(a, b)
        right, left = (arrays.zeros_like(x[..., :1]) * arrays.zeros_like(y[..., :1, :]) for x, y in ((a, b), (b, a)))
        return arrays.concat([arrays.concat([a, right], -1), arrays.concat([left, b], -1)], -2)


class LinearOperatorAdjoint(LinearOperatorFullMatrix):
    """The conjugate transpose of an operator."""

    def __init__(self, operator: LinearOperator, *hints: Any, **named_hints: Any) -> None:
        self.operator = operator
        given = settled(hints, named_hints, **_hints_of(operator))
        super().__init__(adjoint_of(operator.to_dense()), **_named(given, f"{operator.name}_adjoint"))


class LinearOperatorInversion(LinearOperatorFullMatrix):
    """The inverse of an operator."""

    def __init__(self, operator: LinearOperator, *hints: Any, **named_hints: Any) -> None:
        self.operator = operator
        operator._require_inverse()
        given = settled(hints, named_hints, **_hints_of(operator))
        super().__init__(linalg.matrix_inverse(operator.to_dense()), **_named(given, f"{operator.name}_inv"))


class LinearOperatorLowRankUpdate(LinearOperatorFullMatrix):
    """`base_operator + u @ diag(diag_update) @ v.H`, where `v` defaults to `u`."""

    def __init__(
        self,
        base_operator: LinearOperator,
        u: Any,
        diag_update: Any = None,
        v: Any = None,
        is_diag_update_positive: bool | None = None,
        *hints: Any,
        **named_hints: Any,
    ) -> None:
        self.base_operator, self.is_diag_update_positive = base_operator, is_diag_update_positive
        self.u, self.v = (convert_to_tensor(x, base_operator.dtype) for x in (u, u if v is None else v))
        self.diag_update = None if diag_update is None else convert_to_tensor(diag_update, base_operator.dtype)
        left = self.u if self.diag_update is None else self.u * self.diag_update[..., None, :]
        is_positive = diag_update is None or is_diag_update_positive
        kept = {}
        if v is None and (is_positive or not base_operator.dtype.is_complex):
            kept = shared_hints([base_operator], "is_self_adjoint")
        if kept and is_positive:
            kept |= shared_hints([base_operator], "is_positive_definite")
        dense = base_operator.to_dense() + maths.matmul(left, self.v, adjoint_b=True)
        super().__init__(dense, **settled(hints, named_hints, **kept))


class LinearOperatorHouseholder(LinearOperatorFullMatrix):
    """The reflection that reverses `reflection_axis`."""

    def __init__(self, reflection_axis: Any, *hints: Any, **named_hints: Any) -> None:
        self.reflection_axis = convert_to_tensor(reflection_axis)
        unit = self.reflection_axis / maths.norm(self.reflection_axis, axis=-1, keepdims=True)
        identity = arrays.eye(arrays.shape(unit)[-1], dtype=unit.dtype)
        given = settled(hints, named_hints, is_self_adjoint=True, is_positive_definite=False)
        super().__init__(identity - 2 * unit[..., None] * maths.conj(unit)[..., None, :], **given)


class LinearOperatorToeplitz(LinearOperatorFullMatrix):
    """The matrices with constant diagonals, and with this first column and first row."""

    def __init__(self, col: Any, row: Any, *hints: Any, **named_hints: Any) -> None:
        self.col, self.row = convert_to_tensor(col), convert_to_tensor(row)
        steps = maths.range(arrays.shape(self.col)[-1])
        below, above = (arrays.gather(x, abs(steps[:, None] - steps), axis=-1) for x in (self.col, self.row))
        super().__init__(arrays.where_v2(steps[:, None] >= steps, below, above), *hints, **named_hints)


class LinearOperatorZeros(LinearOperatorFullMatrix):
    """Matrices of zeros. `assert_proper_shapes` has no effect: sizes are always checked."""

    def __init__(
        self,
        num_rows: Any,
        num_columns: Any = None,
        batch_shape: Any = None,
        dtype: Any = None,
        *hints: Any,
        **named_hints: Any,
    ) -> None:
        like = arrays.eye(num_rows, num_columns, batch_shape, dtype or dtypes.float32)
        implied = {"is_non_singular": False, "is_positive_definite": False}
        if num_columns is None:
            implied["is_self_adjoint"] = True
        super().__init__(arrays.zeros_like(like), **settled(hints, named_hints, "assert_proper_shapes", **implied))
