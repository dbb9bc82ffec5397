"""Tells an eager restore when a list or a dictionary gains an item that it has a value for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

_CHANGES = ("append", "extend", "insert", "setdefault", "update", "__setitem__", "__iadd__", "__ior__")
_SPECIAL = "add contains delitem eq getitem iter len mul ne or reduce_ex repr reversed rmul ror".split()  # noqa: SIM905


class Watched:
    """Stands in for a container, whose items it shares, and which it passes for."""

    def __init__(self, container: Any) -> None:
        self.container = container
        self.watchers: list[Callable[[], None]] = []

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self.container)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.container, name)

    def __radd__(self, other: Any) -> Any:
        return other + self.container


def _forwarder(name: str) -> Callable[..., Any]:
    def forward(self: Watched, *args: Any, **kwargs: Any) -> Any:
        result = getattr(self.container, name)(*map(unwatched, args), **kwargs)
        for watcher in list(self.watchers) if name in _CHANGES else ():
            watcher()
        return self if result is self.container else result

    return forward


for _name in (*_CHANGES, *(f"__{each}__" for each in _SPECIAL)):
    setattr(Watched, _name, _forwarder(_name))


def unwatched(item: Any) -> Any:
    """The container that `item` stands in for, or else `item`."""
    return item.container if type(item) is Watched else item


def container_watchers(parent: Any, name: str) -> list[Callable[[], None]]:
    """Puts a stand-in for the container that is the child `name`, and returns the functions that its changes call."""
    holder: Any = parent if isinstance(parent, list | tuple | dict) else vars(parent)
    if isinstance(holder, tuple) or (isinstance(holder, dict) and name not in holder):
        return []
    key = int(name) if isinstance(holder, list) else name
    if type(holder[key]) is not Watched:
        holder[key] = Watched(holder[key])
    watchers: list[Callable[[], None]] = holder[key].watchers
    return watchers
