"""A `training` flag, which is either known while the graph is built or decided by each step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minigraph.framework import Tensor, is_tensor
from minigraph.ops import control
from minigraph.ops.core.static import constant_value


def resolve(flag: Any) -> Any:
    """True or False if the graph alone decides the flag, and otherwise the flag itself."""
    if is_tensor(flag):
        known = constant_value(flag) if isinstance(flag, Tensor) else None
        return flag if known is None else bool(known)
    if flag is None or (isinstance(flag, int | np.bool_ | np.integer) and flag in (0, 1)):
        return bool(flag)
    raise TypeError(f"`training` must be a tensor, a variable, a Python bool, 1 or 0, but is {flag!r}.")


def choose(flag: Any, if_set: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    """`cond` on a resolved flag. A known one builds only the branch that is taken."""
    if isinstance(flag, bool):
        return if_set() if flag else otherwise()
    return control.cond(flag, if_set, otherwise)
