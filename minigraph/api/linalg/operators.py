"""Matrices as objects, which multiply and solve in the way that suits their structure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from minigraph.framework import Dimension, DType, Tensor, TensorShape, convert_to_tensor, dtypes, name_scope
from minigraph.ops import arrays, linalg, maths
from minigraph.ops.basic import group
from minigraph.ops.debugging.requiring import required
from minigraph.ops.linalg.routines import adjoint_of
from minigraph.ops.linalg.solving import slogdet

_HINTS = ("is_non_singular", "is_self_adjoint", "is_positive_definite", "is_square")


def settled(hints: Sequence[Any], named_hints: Mapping[str, Any], *own: str, **implied: bool | None) -> dict[str, Any]:
    """The last arguments of `LinearOperator` by name, with the hints that follow from an operator's structure.

    Those in `own` stand between the hints and the name, and are left out.
    """
    by_position = dict(zip((*_HINTS, *own, "name"), hints))
    if len(by_position) < len(hints) or by_position.keys() & named_hints.keys():
        raise TypeError(f"An operator got too many hints, or one twice: {hints} and {named_hints}.")
    given = {key: value for key, value in {**by_position, **named_hints}.items() if key not in own}
    for key, value in implied.items():
        if given.get(key) is None:
            given[key] = value
        elif value is not None and bool(given[key]) != value:
            raise ValueError(f"This operator always has {key}={value}.")
    return given


def shared_hints(operators: Sequence[LinearOperator], *keys: str) -> dict[str, bool]:
    """Those of the hints that hold for all the operators."""
    return {key: True for key in keys if all(getattr(each, key) for each in operators)}


def with_common_batch(*matrices: Tensor) -> list[Tensor]:
    """Broadcasts the axes before the last two."""
    first, second = (x.shape[:-2] for x in matrices)
    if first.is_fully_defined() and first.sizes == second.sizes:
        return list(matrices)
    batch = arrays.broadcast_dynamic_shape(*(arrays.shape(x)[:-2] for x in matrices))
    return [arrays.broadcast_to(x, arrays.concat([batch, arrays.shape(x)[-2:]], 0)) for x in matrices]


class LinearOperator:
    """A batch of matrices. A subclass gives `_to_dense` or else `_shape` and `_matmul`, and any shortcuts it has."""

    def __init__(
        self,
        dtype: Any,
        graph_parents: Any = None,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str | None = None,
    ) -> None:
        if is_positive_definite and is_non_singular is False:
            raise ValueError("A positive definite matrix is always non-singular.")
        self.is_non_singular = is_positive_definite or is_non_singular
        if is_square is False and (self.is_non_singular or is_self_adjoint):
            raise ValueError("A non-singular or self-adjoint matrix is always square.")
        self.dtype: DType = dtypes.as_dtype(dtype).base_dtype
        self.graph_parents, self.name = list(graph_parents or []), name or type(self).__name__
        self.is_self_adjoint, self.is_positive_definite = is_self_adjoint, is_positive_definite
        self._is_square = True if self.is_non_singular or is_self_adjoint else is_square

    def _shape(self) -> TensorShape:
        return self._to_dense().shape

    def _shape_tensor(self) -> Tensor:
        return convert_to_tensor(self.shape) if self.shape.is_fully_defined() else arrays.shape(self._to_dense())

    def _to_dense(self) -> Tensor:
        if type(self)._matmul is LinearOperator._matmul:
            raise NotImplementedError(f"{type(self).__name__} defines neither _to_dense nor _matmul.")
        return self._matmul(arrays.eye(self.domain_dimension_tensor(), None, self.batch_shape_tensor(), self.dtype))

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return maths.matmul(self._to_dense(), x, adjoint_a=adjoint, adjoint_b=adjoint_arg)

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return convert_to_tensor(linalg.matrix_solve(*with_common_batch(self._to_dense(), rhs), adjoint))

    def _diag_part(self) -> Tensor:
        return arrays.matrix_diag_part(self._to_dense())

    def _determinant(self) -> Tensor:
        return convert_to_tensor(linalg.matrix_determinant(self._to_dense()))

    def _log_abs_determinant(self) -> Tensor:
        return slogdet(self._to_dense())[1]

    shape = property(lambda self: self._shape())
    batch_shape = property(lambda self: self.shape[:-2])
    tensor_rank = property(lambda self: self.shape.rank)
    domain_dimension = property(lambda self: Dimension(self.shape[-1]))
    range_dimension = property(lambda self: Dimension(self.shape[-2]))

    @property
    def is_square(self) -> bool | None:
        return self._is_square if self._is_square is not None else self.domain_dimension == self.range_dimension

    def shape_tensor(self, name: str = "shape_tensor") -> Tensor:
        return self._shape_tensor()

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        return self._shape_tensor()[:-2]

    def tensor_rank_tensor(self, name: str = "tensor_rank_tensor") -> Tensor:
        return arrays.size(self._shape_tensor(), name)

    def domain_dimension_tensor(self, name: str = "domain_dimension_tensor") -> Tensor:
        return self._shape_tensor()[-1]

    def range_dimension_tensor(self, name: str = "range_dimension_tensor") -> Tensor:
        return self._shape_tensor()[-2]

    def _scope(self, name: str) -> Any:
        return name_scope(f"{self.name}/{name}")

    def to_dense(self, name: str = "to_dense") -> Tensor:
        with self._scope(name):
            return self._to_dense()

    def matmul(self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "matmul") -> Any:
        """The product with a matrix, or with another operator. The flags take the adjoint of either first."""
        if isinstance(x, LinearOperator):
            product = self.matmul(x.to_dense(), adjoint, adjoint_arg, name)
            hints: dict[str, Any] = shared_hints([self, x], "is_non_singular")
            names = self.name + "_adjoint" * adjoint, x.name + "_adjoint" * adjoint_arg
            return LinearOperatorFullMatrix(product, **hints, name="_o_".join(names))
        with self._scope(name):
            x = convert_to_tensor(x, self.dtype, "x")
            self.shape[-2 if adjoint else -1].assert_is_compatible_with(x.shape[-1 if adjoint_arg else -2])
            return self._matmul(x, adjoint=adjoint, adjoint_arg=adjoint_arg)

    def matvec(self, x: Any, adjoint: bool = False, name: str = "matvec") -> Tensor:
        return arrays.squeeze(self.matmul(convert_to_tensor(x, self.dtype)[..., None], adjoint, name=name), [-1])

    def solve(self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str = "solve") -> Any:
        """The `x` whose product with this operator is `rhs`."""
        if self.is_non_singular is False or self.is_square is False:
            raise NotImplementedError("Exact solve is not implemented for an operator that is singular or not square.")
        if isinstance(rhs, LinearOperator):
            solution = self.solve(rhs.to_dense(), adjoint, adjoint_arg, name)
            hints: dict[str, Any] = shared_hints([self, rhs], "is_non_singular")
            names = self.name + "_adjoint" * adjoint, rhs.name + "_adjoint" * adjoint_arg
            return LinearOperatorFullMatrix(solution, **hints, name="_inv_o_".join(names))
        with self._scope(name):
            rhs = convert_to_tensor(rhs, self.dtype, "rhs")
            return self._solve(adjoint_of(rhs) if adjoint_arg else rhs, adjoint=adjoint)

    def solvevec(self, rhs: Any, adjoint: bool = False, name: str = "solve") -> Tensor:
        return arrays.squeeze(self.solve(convert_to_tensor(rhs, self.dtype)[..., None], adjoint, name=name), [-1])

    def determinant(self, name: str = "det") -> Tensor:
        with self._scope(name):
            return self._determinant()

    def log_abs_determinant(self, name: str = "log_abs_det") -> Tensor:
        with self._scope(name):
            return self._log_abs_determinant()

    def diag_part(self, name: str = "diag_part") -> Tensor:
        with self._scope(name):
            return self._diag_part()

    def trace(self, name: str = "trace") -> Tensor:
        return maths.reduce_sum(self.diag_part(name), -1)

    def add_to_tensor(self, x: Any, name: str = "add_to_tensor") -> Tensor:
        return maths.add(self.to_dense(name), x)

    def adjoint(self, name: str = "adjoint") -> LinearOperator:
        return LinearOperatorFullMatrix(adjoint_of(self.to_dense(name)), *self._hints(), name=f"{self.name}_adjoint")

    H = property(adjoint)

    def inverse(self, name: str = "inverse") -> LinearOperator:
        self._require_inverse()
        return LinearOperatorFullMatrix(
            linalg.matrix_inverse(self.to_dense(name)), *self._hints(), name=f"{self.name}_inv"
        )

    def cholesky(self, name: str = "cholesky") -> LinearOperator:
        if not (self.is_self_adjoint and self.is_positive_definite):
            raise ValueError("Cannot take the Cholesky decomposition: not a positive definite self adjoint matrix.")
        return LinearOperatorLowerTriangular(linalg.cholesky(self.to_dense(name)), is_non_singular=True)

    def _require_inverse(self) -> None:
        if self.is_non_singular is False or self.is_square is False:
            raise ValueError(f"Cannot take the inverse: {self.name} is singular or not square.")

    def _hints(self) -> tuple[bool | None, ...]:
        return self.is_non_singular, self.is_self_adjoint, self.is_positive_definite, self._is_square

    def _assertion(self, condition: Tensor, quality: str, name: str) -> Any:
        return group(required(condition, condition, f"The operator is not {quality}."), name=name)

    def assert_non_singular(self, name: str = "assert_non_singular") -> Any:
        return self._assertion(self._is_invertible(), "invertible", name)

    def _is_invertible(self) -> Tensor:
        """Whether the condition number is small enough for the precision."""
        values = maths.real(linalg.svd(self._to_dense(), compute_uv=False))
        size = maths.cast(maths.maximum(self.domain_dimension_tensor(), 100), values.dtype)
        rounding = size * float(np.finfo(values.dtype.numpy_dtype).eps)
        return maths.greater(maths.reduce_min(values, -1), maths.reduce_max(values, -1) * rounding)

    def assert_self_adjoint(self, name: str = "assert_self_adjoint") -> Any:
        dense = self._to_dense()
        return self._assertion(maths.equal(dense, adjoint_of(dense)), "self-adjoint", name)

    def assert_positive_definite(self, name: str = "assert_positive_definite") -> Any:
        dense = self._to_dense()
        values = linalg.self_adjoint_eigvals(dense + adjoint_of(dense))
        return self._assertion(maths.real(values) > 0, "positive definite", name)


class LinearOperatorFullMatrix(LinearOperator):
    """Any matrices. The further arguments are those of `LinearOperator`, from `is_non_singular` on."""

    def __init__(self, matrix: Any, *hints: Any, **named_hints: Any) -> None:
        self._matrix = convert_to_tensor(matrix, name="matrix")
        self._matrix.shape.with_rank_at_least(2)
        super().__init__(self._matrix.dtype, [self._matrix], *hints, **named_hints)

    def _to_dense(self) -> Tensor:
        return self._matrix


class _Triangular(LinearOperator):
    def _is_invertible(self) -> Tensor:
        return maths.not_equal(self._diag_part(), 0)

    def _determinant(self) -> Tensor:
        return maths.reduce_prod(self._diag_part(), -1)

    def _log_abs_determinant(self) -> Tensor:
        return maths.reduce_sum(maths.log(abs(self._diag_part())), -1)


class LinearOperatorLowerTriangular(_Triangular, LinearOperatorFullMatrix):
    """The lower triangles of matrices."""

    def __init__(self, tril: Any, *hints: Any, **named_hints: Any) -> None:
        super().__init__(arrays.matrix_band_part(tril, -1, 0), **settled(hints, named_hints, is_square=True))

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return convert_to_tensor(linalg.matrix_triangular_solve(*with_common_batch(self._matrix, rhs), True, adjoint))


class LinearOperatorDiag(_Triangular):
    """Diagonal matrices."""

    def __init__(self, diag: Any, *hints: Any, **named_hints: Any) -> None:
        self.diag = convert_to_tensor(diag, name="diag")
        self.diag.shape.with_rank_at_least(1)
        given = settled(
            hints, named_hints, is_square=True, is_self_adjoint=None if self.diag.dtype.is_complex else True
        )
        super().__init__(self.diag.dtype, [self.diag], **given)

    def _to_dense(self) -> Tensor:
        return arrays.matrix_diag(self.diag)

    def _diag_part(self) -> Tensor:
        return self.diag

    def _log_abs_determinant(self) -> Tensor:
        return convert_to_tensor(maths.cast(super()._log_abs_determinant(), self.dtype))

    def _column(self, adjoint: bool) -> Tensor:
        return (maths.conj(self.diag) if adjoint else self.diag)[..., None]

    def _matmul(self, x: Tensor, adjoint: bool = False, adjoint_arg: bool = False) -> Tensor:
        return self._column(adjoint) * (adjoint_of(x) if adjoint_arg else x)

    def _solve(self, rhs: Tensor, adjoint: bool = False) -> Tensor:
        return rhs / self._column(adjoint)


class LinearOperatorScaledIdentity(LinearOperatorDiag):
    """Multiples of the identity. `assert_proper_shapes` has no effect: sizes are always checked."""

    def __init__(
        self, num_rows: Any, multiplier: Any, *hints: Any, assert_proper_shapes: bool = False, **named_hints: Any
    ) -> None:
        self.multiplier = convert_to_tensor(multiplier, name="multiplier")
        ones = arrays.ones([num_rows], self.multiplier.dtype)
        super().__init__(self.multiplier[..., None] * ones, **settled(hints, named_hints, "assert_proper_shapes"))


class LinearOperatorIdentity(LinearOperatorScaledIdentity):
    """Identity matrices."""

    def __init__(
        self, num_rows: Any, batch_shape: Any = None, dtype: Any = None, *hints: Any, **named_hints: Any
    ) -> None:
        ones = arrays.ones([] if batch_shape is None else batch_shape, dtype or dtypes.float32)
        given = settled(hints, named_hints, "assert_proper_shapes", **dict.fromkeys(_HINTS, True))
        super().__init__(num_rows, ones, **given)
