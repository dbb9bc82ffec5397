"""Checks that library functions attach to their results."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Tensor, control_dependencies
from minigraph.ops import maths
from minigraph.ops.basic import identity
from minigraph.ops.debugging.assertion import Assert


def required(x: Any, condition: Any, message: str, *data: Any) -> Tensor:
    """`x`, in steps where all of `condition` holds. Others end with an error that shows `data`."""
    with control_dependencies([Assert(maths.reduce_all(condition), [message, *data], 8)]):
        return identity(x)
