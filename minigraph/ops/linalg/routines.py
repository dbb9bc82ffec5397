"""Declares ops that call LAPACK on batches of matrices."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from minigraph.framework import Operation, Tensor, TensorShape, dtypes, errors
from minigraph.ir import Size, Type, Value, prim, sizes
from minigraph.ir.scalars import Array
from minigraph.ops import arrays, maths
from minigraph.ops.core import OpDef, element_of
from minigraph.ops.core.declaration import HostOpDef, Options
from minigraph.ops.core.hosting import invalid

_TYPES = (dtypes.float16, dtypes.float32, dtypes.float64, dtypes.complex64, dtypes.complex128)


def routine(
    op_type: str, inputs: str, outputs: str | Callable[..., str], failure: str = "", out: Any = "T"
) -> Callable[[Callable[..., Any]], OpDef[Any]]:
    """`inputs` and `outputs` name the axes that follow the batch, as in "nn,nk". A function takes the attributes.

    Among the outputs, `p` is the lesser of `m` and `n`, and "-" an empty vector that stands for no result.
    """
    terms = inputs.split(",")

    def results(attrs: Mapping[str, Any]) -> list[str]:
        return (outputs if isinstance(outputs, str) else outputs(**attrs)).split(",")

    def static_shapes(op: Operation) -> list[TensorShape]:
        batch, extents = TensorShape(None), dict.fromkeys("mnk", TensorShape([None]))
        for x, term in zip(op.inputs, terms):
            batch = batch.merge_with(x.shape.with_rank_at_least(2)[:-2])
            for letter, size in zip(term, (x.shape.sizes or (None, None))[-2:]):
                extents[letter] = extents[letter].merge_with([size])
        known: dict[str, Any] = {letter: extent.as_list()[0] for letter, extent in extents.items()}
        known["p"] = None if None in (known["m"], known["n"]) else min(known["m"], known["n"])
        return [TensorShape([0]) if x == "-" else batch.concatenate([known[i] for i in x]) for x in results(op.attrs)]

    def result_types(*operands: Value, **attrs: Any) -> list[Type]:
        batch, extents = operands[0].shape[:-2], dict[str, Size]()
        for x, term in zip(operands, terms):
            if x.rank < 2:
                prim.fail("Input tensors must have rank >= 2, got {}", x.rank)
            wanted = (*batch, *(extents.setdefault(letter, size) for letter, size in zip(term, x.shape[-2:])))
            prim.conform(x, wanted, "Expected matrices of shape {}, but got {}", wanted, x.shape)
        extents["p"] = sizes.minimum(extents.get("m", 0), extents["n"])
        kinds = [operands[0].element if x == "T" else element_of(attrs[x]) for x in ([out] if out == "T" else out)]
        shapes = [(0,) if x == "-" else (*batch, *(extents[i] for i in x)) for x in results(attrs)]
        return list(map(Type, kinds, shapes))

    def declare(body: Callable[..., Any]) -> OpDef[Any]:
        @functools.wraps(body)
        def run(*operands: Array, **attrs: Any) -> Any:
            dtype = operands[0].dtype
            try:
                with np.errstate(all="ignore"):
                    found = body(*(x.astype(np.promote_types(dtype, "f"), copy=False) for x in operands), **attrs)
            except np.linalg.LinAlgError as error:
                raise invalid(failure or str(error)) from None
            if out == "T":
                return np.asarray(found, dtype)
            return [np.asarray(x, dtype if kind == "T" else attrs[kind].numpy_dtype) for x, kind in zip(found, out)]

        options: Options = {"dtypes": _TYPES, "shape": static_shapes, "differentiable": True}
        definition = HostOpDef[Any](op_type, run, out, options, blocks=False)
        definition.result_types(result_types)
        return definition

    return declare


def each_matrix(function: Callable[..., Array], result: Sequence[int], *operands: Array) -> Array:
    found = np.empty(result, operands[0].dtype)
    for place in np.ndindex(operands[0].shape[:-2]) if found.size else ():
        found[place] = function(*(x[place] for x in operands))
    return found


def scipy_linalg() -> Any:
    try:
        import scipy.linalg
    except ImportError:
        raise errors.UnimplementedError(None, None, "This op needs SciPy: pip install scipy") from None
    return scipy.linalg


def adjoint_of(x: Any) -> Any:
    """The conjugate transpose of an array or a tensor."""
    if isinstance(x, np.ndarray):
        return x.conj().mT
    return arrays.matrix_transpose(x, conjugate=True)


def outer(a: Any, b: Any) -> Tensor:
    """`a` times the adjoint of `b`."""
    return maths.matmul(a, b, adjoint_b=True)


def inner(a: Any, b: Any) -> Tensor:
    """The adjoint of `a` times `b`."""
    return maths.matmul(a, b, adjoint_a=True)
