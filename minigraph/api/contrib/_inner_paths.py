"""The inner modules of TensorFlow's `contrib` packages, which programs import from although they were private."""

from __future__ import annotations

import functools
import sys
from types import ModuleType


def add_inner_paths(package_name: str, folder: str, *files: str, **others: ModuleType) -> None:
    """Makes `PACKAGE.python.FOLDER` and each `PACKAGE.python.FOLDER.FILE` offer the package's names.

    `others` are files with names of their own, or folders of such files.
    """
    package = sys.modules[package_name]

    def add(parent: ModuleType, name: str, source: ModuleType = package) -> ModuleType:
        module = ModuleType(f"{parent.__name__}.{name}")
        vars(module).update(__path__=[], __getattr__=functools.partial(getattr, source))
        sys.modules[module.__name__] = module
        # A function of the same name, such as `arg_scope`, hides the file.
        if not callable(getattr(package, name, None)):
            setattr(parent, name, module)
        return module

    inner = add(sys.modules.get(f"{package_name}.python") or add(package, "python"), folder)
    for name, source in {**dict.fromkeys(files, package), **others}.items():
        added = add(inner, name, source)
        for key in source.__all__ if source is not package and hasattr(source, "__path__") else ():
            if isinstance(file := getattr(source, key), ModuleType):
                sys.modules[f"{added.__name__}.{key}"] = file
