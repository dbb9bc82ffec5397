"""Python's operators on tensors and variables."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from minigraph.framework import Tensor, hooks, name_scope
from minigraph.ops.maths import arithmetic, comparisons, division, products


def _xor(x: Any, y: Any) -> Tensor:
    with name_scope(None, "xor", [x, y]) as scope:
        return comparisons.logical_xor(x, y, scope)


def _operators() -> dict[str, Callable[..., Tensor]]:
    return {
        "add": partial(arithmetic.add_v2, name="add"),
        "sub": partial(arithmetic.subtract, name="sub"),
        "mul": partial(arithmetic.multiply, name="mul"),
        "div": division.div,
        "truediv": division.truediv,
        "floordiv": division.floordiv,
        "mod": partial(division.floormod, name="mod"),
        "pow": partial(arithmetic.pow, name="pow"),
        "matmul": partial(products.matmul, name="matmul"),
        "and": partial(comparisons.logical_and, name="and"),
        "or": partial(comparisons.logical_or, name="or"),
        "xor": _xor,
        "lt": comparisons.less,
        "le": comparisons.less_equal,
        "gt": comparisons.greater,
        "ge": comparisons.greater_equal,
        "neg": arithmetic.negative,
        "abs": arithmetic.abs,
        "invert": comparisons.logical_not,
    }


hooks.operators.update(_operators())
