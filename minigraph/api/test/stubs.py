"""Replacing attributes for the length of a test."""

from __future__ import annotations

import contextlib
import inspect
from typing import Any, Self
from unittest import mock


def _replace(undoing: contextlib.ExitStack, owner: Any, name: str, value: Any) -> None:
    is_static = inspect.isclass(owner) and isinstance(inspect.getattr_static(owner, name), staticmethod)
    undoing.enter_context(mock.patch.object(owner, name, staticmethod(value) if is_static else value))


class StubOutForTesting:
    """Replaces attributes until they are unset, or until the end of its `with` block."""

    def __init__(self) -> None:
        self._plain, self._smart = contextlib.ExitStack(), contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.CleanUp()

    def Set(self, parent: Any, child_name: str, new_child: Any) -> None:
        """Replaces an attribute of this very object."""
        _replace(self._plain, parent, child_name, new_child)

    def SmartSet(self, obj: Any, attr_name: str, new_attr: Any) -> None:
        """As `Set`, but what an instance has from its class is replaced in the class."""
        is_own = inspect.isclass(obj) or attr_name in getattr(obj, "__dict__", ())
        _replace(self._smart, obj if is_own else type(obj), attr_name, new_attr)

    def UnsetAll(self) -> None:
        """Undoes each `Set`."""
        self._plain.close()

    def SmartUnsetAll(self) -> None:
        """Undoes each `SmartSet`."""
        self._smart.close()

    def CleanUp(self) -> None:
        """Undoes everything."""
        self.SmartUnsetAll()
        self.UnsetAll()
