"""Names that a namespace offers without importing them, since most programs use few and imports are slow."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping
from typing import Any


class LazyNames:
    """Its `load` and `with_loaded` are a namespace's `__getattr__` and `__dir__`.

    `members` has, for each module, the names to take from it, separated by spaces. `modules` has, for each name that
    is itself a module, the path to import.
    """

    def __init__(
        self, namespace: str, members: Mapping[str, str] | None = None, modules: Mapping[str, str] | None = None
    ) -> None:
        self._namespace, self._modules = namespace, modules or {}
        self._homes = {name: home for home, names in (members or {}).items() for name in names.split()}
        self.names = [*self._homes, *self._modules]

    def load(self, name: str) -> Any:
        if name in self._homes:
            found = getattr(importlib.import_module(self._homes[name]), name)
        elif name in self._modules:
            found = importlib.import_module(self._modules[name])
        else:
            public_name = self._namespace.replace("minigraph.api.", "minigraph.")
            raise AttributeError(f"module {public_name!r} has no attribute {name!r}")
        setattr(sys.modules[self._namespace], name, found)
        return found

    def with_loaded(self) -> list[str]:
        return sorted({*self.names, *vars(sys.modules[self._namespace])})
