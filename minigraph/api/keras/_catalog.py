"""Turns functions and objects into names and configurations, and back."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Mapping
from typing import Any, Self


class Configured:
    """Keeps each argument of its constructor as the attribute of that name."""

    def get_config(self) -> dict[str, Any]:
        # A user's subclass may take other arguments, and adds them itself.
        own = next(kind for kind in type(self).__mro__ if kind.__module__.startswith("minigraph."))
        return {name: getattr(self, name) for name in inspect.signature(own).parameters}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**config)


def serialize(instance: Any) -> Any:
    """The name of a function, or the class and configuration of an object."""
    if hasattr(instance, "get_config"):
        return {"class_name": type(instance).__name__, "config": instance.get_config()}
    if instance is not None and not hasattr(instance, "__name__"):
        raise ValueError(f"Cannot serialize {instance!r}")
    return instance and instance.__name__


class Catalog:
    """The functions and classes of one module, by name."""

    def __init__(self, kind: str, module_name: str, default: Any = None) -> None:
        self._kind, self._module, self._default = kind, sys.modules[module_name], default

    def deserialize(self, config: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
        """Undoes `serialize`. A class that is given by name gets its default arguments."""
        name, arguments = (config, {}) if isinstance(config, str) else (config.get("class_name"), config.get("config"))
        found = (custom_objects or {}).get(name) or getattr(self._module, str(name), None)
        if not callable(found) or arguments is None:
            names = [each for each in self._module.__all__ if each not in ("deserialize", "get", "serialize")]
            raise ValueError(f"Unknown {self._kind}: {config!r}. The names are {', '.join(names)}.")
        if isinstance(found, type):
            return found.from_config(arguments) if hasattr(found, "from_config") else found(**arguments)
        # Such as `l2` or `he_normal`, which makes the object that is wanted.
        return found(**arguments) if self._kind in ("initializer", "regularizer") else found

    def get(self, identifier: Any) -> Any:
        """What a name or a configuration stands for. A callable stands for itself."""
        if isinstance(identifier, str | dict):
            return self.deserialize(identifier)
        if identifier is not None and not callable(identifier):
            raise ValueError(f"Could not interpret {self._kind} identifier: {identifier!r}")
        return self._default if identifier is None else identifier
