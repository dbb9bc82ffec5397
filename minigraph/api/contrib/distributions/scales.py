"""The matrices that stretch vectors."""

from __future__ import annotations

from typing import Any

from minigraph.api.linalg.composed import LinearOperatorLowRankUpdate
from minigraph.api.linalg.operators import LinearOperator, LinearOperatorDiag, LinearOperatorLowerTriangular
from minigraph.framework import convert_to_tensor
from minigraph.ops import arrays


def summed_scale(
    loc: Any, multiplier: Any = None, diag: Any = None, tril: Any = None, factor: Any = None, weights: Any = None
) -> LinearOperator:
    """`multiplier * I + diag + tril`, or else `I`, plus `factor @ diag(weights) @ factor.T`. `loc` hints the size."""
    if factor is None and weights is not None:
        raise ValueError("scale_perturb_diag needs scale_perturb_factor.")
    if tril is not None:
        tril = convert_to_tensor(tril)
        own = arrays.matrix_diag_part(tril)
        diag = own if diag is None else own + diag
    is_unit = diag is None
    if is_unit and loc is None and factor is None:
        raise ValueError("Cannot infer the event's size without `loc` or a scale.")
    if is_unit:
        like = convert_to_tensor(loc) if factor is None else convert_to_tensor(factor)[..., 0]
        diag = arrays.ones(arrays.shape(like)[-1:], like.dtype.base_dtype)
    diag = convert_to_tensor(diag)
    if multiplier is not None:
        multiplier = convert_to_tensor(multiplier, diag.dtype.base_dtype)[..., None]
        diag = diag * multiplier if is_unit else diag + multiplier
    scale: LinearOperator = LinearOperatorDiag(diag)
    if tril is not None:
        scale = LinearOperatorLowerTriangular(arrays.matrix_set_diag(tril + arrays.zeros_like(diag)[..., None], diag))
    return scale if factor is None else LinearOperatorLowRankUpdate(scale, factor, weights)


def solved(scale: LinearOperator, vectors: Any) -> Any:
    """`scale.solvevec(vectors)`."""
    if scale.tensor_rank != 2 or isinstance(scale, LinearOperatorDiag):
        return scale.solvevec(vectors)
    # One system with many columns, rather than a copy of the matrix for each point.
    shape = arrays.shape(vectors)
    columns = scale.solve(arrays.reshape(vectors, [-1, shape[-1]]), adjoint_arg=True)
    return arrays.reshape(arrays.matrix_transpose(columns), shape)
