"""How a graph names its ops."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ROOT_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")
_NESTED_NAME = re.compile(r"[A-Za-z0-9_.\-/]*")


def check_op_name(name: str) -> None:
    """Raises `ValueError` unless `name` can be the full name of an op."""
    if not _ROOT_NAME.fullmatch(name):
        raise ValueError(f"'{name}' is not a valid node name: it must match {_ROOT_NAME.pattern}")


def as_name(name: object) -> str:
    """Returns a name given as text or as bytes."""
    if isinstance(name, str):
        return name
    if isinstance(name, bytes):
        return name.decode()
    raise TypeError(f"A name must be a string, not {name!r}.")


class _CurrentScope(threading.local):
    name = ""


class GraphNames:
    """The part of `Graph` that keeps the names in use and each thread's name scope."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.RLock()
        self._scope = _CurrentScope()
        # From a name in lower case to the first suffix that may still be free for it.
        self._next_suffix: dict[str, int] = {}

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """Returns `name` in the current scope, with a suffix if it is taken. Case does not tell names apart."""
        if scope := self._scope.name:
            name = f"{scope}/{name}"
        key, taken = name.lower(), self._next_suffix
        with self._lock:
            first = suffix = taken.get(key, 0)
            if first:
                while f"{key}_{suffix}" in taken:
                    suffix += 1
                name = f"{name}_{suffix}"
            if mark_as_used:
                taken[key] = first + 1
                if first:
                    taken[f"{key}_{suffix}"] = 1
        return name

    def get_name_scope(self) -> str:
        """Returns the current name scope, without a slash at its end."""
        return self._scope.name

    @contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """Prefixes the names of new ops, and yields the prefix.

        A name that ends in a slash is the whole prefix; `None` or `""` returns to the root.
        """
        outer = self._scope.name
        try:
            yield self._open_scope(name)
        finally:
            self._scope.name = outer

    def _open_scope(self, name: str | None) -> str:
        if not name:
            self._scope.name = ""
            return ""
        name = as_name(name)
        pattern = _NESTED_NAME if self._scope.name else _ROOT_NAME
        if not pattern.fullmatch(name):
            raise ValueError(f"'{name}' is not a valid scope name: it must match {pattern.pattern}")
        scope = self._scope.name = name[:-1] if name[-1] == "/" else self.unique_name(name)
        return scope + "/"
