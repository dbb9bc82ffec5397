"""Makes `import tensorflow` mean minigraph, in this process and its children. No file takes TensorFlow's name."""

from __future__ import annotations

import importlib.machinery
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from minigraph.tools.alias import modules, old_names

_STARTUP = os.path.join(os.path.dirname(__file__), "startup")


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name.partition(".")[0] != "tensorflow" or modules.find_module(name) is None:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        found = modules.find_module(module.__name__)
        assert found is not None
        sys.modules[module.__name__] = found


_finder = _Finder()


def alias_as_tensorflow() -> None:
    """From now on `import tensorflow` gives minigraph, and the names that NumPy and Python had in 2019 work."""
    if _finder in sys.meta_path:
        return
    if sys.modules.get("tensorflow") is not None:
        raise RuntimeError(
            "TensorFlow is already imported. Restart Python, and call alias_as_tensorflow() before `import tensorflow`."
        )
    old_names.restore()
    sys.meta_path.insert(0, _finder)
    folders = [each for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each and each != _STARTUP]
    os.environ.update(PYTHONPATH=os.pathsep.join([_STARTUP, *folders]), MINIGRAPH_ALIAS_PREFIX=sys.prefix)
