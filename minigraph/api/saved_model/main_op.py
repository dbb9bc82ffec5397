"""The usual ops for a SavedModel to run once it is loaded."""

from __future__ import annotations

from typing import Any

from minigraph.framework import GraphKeys, Operation, control_dependencies, get_collection
from minigraph.ops.basic import group
from minigraph.ops.state import global_variables_initializer, local_variables_initializer

__all__ = ["main_op", "main_op_with_restore"]


def main_op() -> Operation:
    """An op that initializes all variables and tables."""
    tables = get_collection(GraphKeys.TABLE_INITIALIZERS)
    return group(global_variables_initializer(), local_variables_initializer(), tables)


def main_op_with_restore(restore_op_name: Any) -> Operation:
    """An op that waits for both `main_op()` and the restore op."""
    with control_dependencies([main_op()]):
        return group(restore_op_name)
