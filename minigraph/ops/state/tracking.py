"""The names by which objects hold their state. An object-based checkpoint finds variables along them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

_CHILDREN, _WATCHERS = "_tracked", "_tracking_watchers"


class Trackable:
    """An object that names the variables and other trackable objects that belong to it. It needs no initializing."""

    def _track_trackable(self, trackable: Any, name: str, overwrite: bool = False) -> Any:
        """Makes `trackable` the child `name`, and returns it. Programs call this by TensorFlow's name."""
        children = vars(self).setdefault(_CHILDREN, {})
        if children.get(name) is not trackable:
            if name in children and not overwrite:
                raise ValueError(f"Another object is tracked as {name!r} already. Pass overwrite=True to replace it.")
            children[name] = trackable
            self._announce_child()
        return trackable

    def _tracked_children(self) -> dict[str, Any]:
        """Candidates by name. Those that can hold no state are passed over."""
        return dict(vars(self).get(_CHILDREN, ()))

    def _watchers(self) -> list[Callable[[], None]]:
        """The restores that wait for children which this object does not have yet."""
        watchers: list[Callable[[], None]] = vars(self).setdefault(_WATCHERS, [])
        return watchers

    def _announce_child(self) -> None:
        for watcher in list(vars(self).get(_WATCHERS, ())):
            watcher()


class AutoTrackable(Trackable):
    """An object whose attributes are its children."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        self._announce_child()

    def _tracked_children(self) -> dict[str, Any]:
        attributes = {name: value for name, value in vars(self).items() if name not in (_CHILDREN, _WATCHERS)}
        return attributes | super()._tracked_children()
