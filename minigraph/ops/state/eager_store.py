"""Lets eager code share variables by name."""

from __future__ import annotations

import copy
from contextlib import AbstractContextManager
from typing import Any

from minigraph.ops.state.store import VariableStore, chosen_stores


class EagerVariableStore:
    """Keeps the variables that `get_variable` makes eagerly, which is otherwise new ones at each call."""

    def __init__(self) -> None:
        self._store = VariableStore()

    def as_default(self) -> AbstractContextManager[Any]:
        """A context in which `get_variable` finds the variables that are in this store, and adds the others."""
        return chosen_stores.push(self._store)

    def copy(self) -> EagerVariableStore:
        """A store of new variables, with the names and values that these have now."""
        other = EagerVariableStore()
        other._store.variables = copy.deepcopy(self._store.variables)
        return other

    def variables(self) -> list[Any]:
        """All of them, sorted by name."""
        return sorted(self._store.variables.values(), key=lambda variable: variable.name)

    def trainable_variables(self) -> list[Any]:
        """Those that are trainable."""
        return [variable for variable in self.variables() if variable.trainable]

    def non_trainable_variables(self) -> list[Any]:
        """Those that are not trainable."""
        return [variable for variable in self.variables() if not variable.trainable]
