"""The modules that stand for TensorFlow's. They find their members when asked, and need not be in `sys.modules`."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.machinery
from types import ModuleType, SimpleNamespace
from typing import Any

import minigraph
from minigraph.ops.core import OPS
from minigraph.tools.alias import tables


class AliasModule(ModuleType):
    """Offers the entries that the tables have for its name, and then the members of `source`.

    A program that assigns to its members changes nothing in minigraph.
    """

    def __init__(self, name: str, source: Any = None) -> None:
        super().__init__(name, getattr(source, "__doc__", None))
        entries = [word.partition("=") for word in tables.inner_modules().get(name, ())]
        self._sources = [] if source is None else [source]
        self._sources += [_resolve(path) for key, _, path in entries if key == "*"]
        self._entries = {key: path or key for key, _, path in entries if key != "*"}
        self.__path__: list[str] = []
        self.__file__ = getattr(source, "__file__", __file__)
        self.__spec__ = importlib.machinery.ModuleSpec(name, None, origin=self.__file__, is_package=True)

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [each for each in dir(self) if not each.startswith("_") and hasattr(self, each)]
        found = vars(self)[name] = self._member(name)
        return found

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a file must not hide a function of the same name, such as `arg_scope`.
        if not (isinstance(value, AliasModule) and callable(getattr(self, name, None))):
            super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        # cloudpickle stores the modules that a function uses, but knows only plain ones.
        return importlib.import_module, (self.__name__,)

    def __dir__(self) -> list[str]:
        offered = (name for source in self._sources for name in getattr(source, "__all__", None) or dir(source))
        return sorted({*offered, *self._entries} - {"*"})

    def _member(self, name: str) -> Any:
        full_name = f"{self.__name__}.{name}"
        if name in self._entries:
            with contextlib.suppress(AttributeError):
                return _aliased(full_name, _resolve(self._entries[name]))
        # A file of TensorFlow's goes before one of minigraph's that happens to have its name.
        is_inner = ".python." in self.__name__ and full_name in tables.inner_modules()
        for source in self._sources:
            if hasattr(source, name) and not (is_inner and isinstance(getattr(source, name), ModuleType)):
                return _aliased(full_name, getattr(source, name))
        if full_name in tables.inner_modules():
            return _inner_module(full_name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}: minigraph does not provide it")

    def submodule(self, name: str) -> ModuleType | None:
        """The module that an import of `name` from this package gives, if any."""
        found = getattr(self, name, None)
        if isinstance(found, ModuleType):
            return found
        full_name = f"{self.__name__}.{name}"
        return _inner_module(full_name) if full_name in tables.inner_modules() else None


_aliases: dict[int, AliasModule] = {}


def _alias_of(name: str, source: Any) -> AliasModule:
    if id(source) not in _aliases:
        # The tables go by a module's own name, whichever of its paths a program takes first.
        if (own := getattr(source, "__name__", "")).startswith("minigraph.api."):
            name = own.replace("minigraph.api", "tensorflow", 1)
        _aliases.setdefault(id(source), AliasModule(name, source))
    return _aliases[id(source)]


def _aliased(name: str, value: Any) -> Any:
    is_ours = isinstance(value, ModuleType) and value.__name__.partition(".")[0] == "minigraph"
    return _alias_of(name, value) if is_ours or isinstance(value, SimpleNamespace) else value


@functools.cache
def _inner_module(name: str) -> AliasModule:
    return AliasModule(name)


def _resolve(path: str) -> Any:
    if path.startswith("/"):
        return _inner_module(f"tensorflow.{path[1:]}")
    if path.startswith(":"):
        if path[1:] not in OPS and not hasattr(minigraph.raw_ops, path[1:]):  # That loads the rest of the ops.
            raise AttributeError(path)
        return OPS[path[1:]]
    module_name, colon, attributes = path.rpartition(":")
    found = importlib.import_module(f"minigraph.{module_name}") if colon else minigraph
    return functools.reduce(getattr, filter(None, attributes.split(".")), found)


def find_module(name: str) -> ModuleType | None:
    """The module that stands for `tensorflow` or `tensorflow.A.B`, or None if minigraph has none."""
    module: ModuleType | None = _alias_of("tensorflow", minigraph)
    for part in name.split(".")[1:]:
        module = module.submodule(part) if isinstance(module, AliasModule) else None
    return module
