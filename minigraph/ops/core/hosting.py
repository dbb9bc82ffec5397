"""What the bodies of host ops share."""

from __future__ import annotations

from typing import Any

import numpy as np

from minigraph.framework import errors
from minigraph.ir.scalars import Array


def invalid(message: str) -> errors.OpError:
    return errors.InvalidArgumentError(None, None, message)


def require(holds: bool, message: str) -> None:
    if not holds:
        raise invalid(message)


def boxed(item: Any) -> Array:
    """A scalar that holds any object."""
    box = np.empty((), object)
    box[()] = item
    return box
