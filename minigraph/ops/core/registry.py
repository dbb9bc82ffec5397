"""The declared ops, by type."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minigraph.ops.core.declaration import OpDef

OPS: dict[str, OpDef[Any]] = {}

ON_STRINGS: dict[str, OpDef[Any]] = {}
"""For each type of op that compiles for numbers but calls the host for strings, the host op that does that work."""
