"""What programs reach for behind `variable_scope`."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.ops.state import scopes
from minigraph.ops.state.store import chosen_stores

with_variable_store = chosen_stores.push


def unique_variable_scope(prefix: str) -> str:
    """The name that `variable_scope(None, prefix)` would take."""
    return scopes.thread_nesting().unused_name(prefix)


def pure_variable_scope(name_or_scope: Any, old_name_scope: str | None = None, **settings: Any) -> tf.variable_scope:
    """A variable scope without a name scope."""
    return tf.variable_scope(name_or_scope, auxiliary_name_scope=False, **settings)
