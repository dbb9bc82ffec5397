"""The declared ops, by type."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minigraph.ops.core.declaration import OpDef

OPS: dict[str, OpDef[Any]] = {}

ON_STRINGS: dict[str, OpDef[Any]] = {}
"""For each type of op that compiles for numbers but calls the host for strings, the host op that does that work."""

ON_COMPLEX: dict[str, Callable[..., Any]] = {}
"""What stands in for a type of op, given its declaration and arguments by name, where an operand is complex."""

ON_SPARSE: dict[str, Callable[..., Any]] = {}
"""The same, where an operand is a sparse tensor."""

COMPOSITE_TABLES: list[Callable[[], Mapping[str, Callable[..., Any]]]] = []
"""Each loads, by type, the functions that build a graph file's nodes out of other ops."""
