"""Finding NaNs and infinities."""

from __future__ import annotations

import math
from typing import Any

from minigraph.framework import (
    Operation,
    Tensor,
    colocate_with,
    control_dependencies,
    convert_to_tensor,
    get_default_graph,
    name_scope,
)
from minigraph.ir import Value, prim
from minigraph.ops.basic import group, identity
from minigraph.ops.core import FLOATING, op, unchanged
from minigraph.ops.core.arguments import either


@op("CheckNumerics", dtypes=FLOATING, shape=unchanged, foldable=False)
def check_numerics(tensor: Value, *, message: str) -> Value:
    """The same tensor. Raises `InvalidArgumentError`, starting with `message`, if it holds a NaN or an infinity."""
    x, axes = prim.widen(tensor), range(tensor.rank)
    has_nan, has_inf = prim.reduce("or", prim.ne(x, x), axes), prim.reduce("or", prim.eq(abs(x), math.inf), axes)
    for found, what in ((has_nan & has_inf, "Inf and NaN"), (has_nan, "NaN"), (has_inf, "Inf")):
        prim.check(~found, "{} : Tensor had {} values", message, what)
    return tensor


@check_numerics.gradient
def _check_numerics_gradient(op: Operation, grad: Tensor) -> Tensor:
    return check_numerics(
        grad, f"Not a number (NaN) or infinity (Inf) values detected in gradient. {op.attrs['message']}"
    )


def verify_tensor_all_finite(
    t: Any = None, msg: str | None = None, name: str | None = None, x: Any = None, message: str | None = None
) -> Tensor:
    """As `check_numerics`, but the gradient is not checked."""
    x, message = either("x", x, "t", t), either("message", message, "msg", msg)
    with name_scope(name, "VerifyFinite", [x]):
        x = convert_to_tensor(x, name="x")
        with colocate_with(x), control_dependencies([check_numerics(x, message)]):
            return identity(x, "control_dependency")


def add_check_numerics_ops() -> Operation:
    """An op that checks every floating tensor now in the graph, in order, so that the first bad one is blamed."""
    operations = get_default_graph().get_operations()
    tensors = [tensor for each in operations for tensor in each.outputs if tensor.dtype in FLOATING]
    if any(tensor.op.region is not None for tensor in tensors):
        raise ValueError(
            "`tf.add_check_numerics_ops() is not compatible with TensorFlow control flow operations such as "
            "`tf.cond()` or `tf.while_loop()`."
        )
    last: list[Tensor] = []
    for tensor in tensors:
        with control_dependencies(last):
            last = [check_numerics(tensor, tensor.name)]
    return group(*last)
