"""A `training` flag, which is either known while the graph is built or decided by each step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.framework import Tensor, is_tensor
from minigraph.ops import control
from minigraph.ops.core.static import constant_value


def known_value(flag: Any, argument: str) -> Any:
    """The value of a condition if the graph alone decides it, and otherwise None."""
    if is_tensor(flag):
        return constant_value(flag) if isinstance(flag, Tensor) else None
    if isinstance(flag, int | np.bool_ | np.integer) and flag in (0, 1):
        return bool(flag)
    raise TypeError(f"`{argument}` must be a Tensor, or a Python bool, or 1 or 0. Found instead: {flag!r}")


def resolve(flag: Any) -> Any:
    """True or False if the graph alone decides the flag, and otherwise the flag itself."""
    known = False if flag is None else known_value(flag, "training")
    return flag if known is None else bool(known)


def choose(flag: Any, if_set: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """`cond` on a resolved flag. A known one builds only the branch that is taken."""
    if isinstance(flag, bool):
        return if_set() if flag else otherwise()
    return control.cond(flag, if_set, otherwise)
