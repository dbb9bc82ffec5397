"""Sizes for library code, which stay numbers wherever the graph knows them."""

from __future__ import annotations

from typing import Any

from minigraph.ops.arrays.measuring import shape


def size_along(x: Any, axis: int) -> Any:
    """A number if the graph knows it, and otherwise a tensor."""
    known = None if x.shape.rank is None else x.shape.as_list()[axis]
    return shape(x)[axis] if known is None else known
