"""The declared ops, by type."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minigraph.ops.core.declaration import OpDef

OPS: dict[str, OpDef[Any]] = {}
