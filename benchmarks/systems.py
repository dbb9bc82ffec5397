"""The systems under test: interpreter, environment and the workloads each has a twin for."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path
from types import MappingProxyType
from typing import Mapping, NamedTuple

from sizes import SIZES

WORKLOADS = tuple(SIZES)
_INTERPRETER_VARIABLES = {"product": "MINIGRAPH_PYTHON", "peers": "PEERS_PYTHON", "tf115": "TF115_PYTHON"}


class System(NamedTuple):
    home: str
    environment: Mapping[str, str] = MappingProxyType({})
    workloads: tuple[str, ...] = WORKLOADS

    @property
    def python(self) -> str:
        return os.environ.get(_INTERPRETER_VARIABLES[self.home], sys.executable)

    def process_environment(self) -> dict[str, str]:
        """Bytecode is cached, as after `pip install`, but outside the installation (Python 3.7 cannot)."""
        environment = {**os.environ, **self.environment}
        if self.home != "tf115":
            environment.pop("PYTHONDONTWRITEBYTECODE", None)
            environment["PYTHONPYCACHEPREFIX"] = str(
                Path(tempfile.gettempdir(), f"minigraph-bench-bytecode-{os.getuid()}")
            )
        return environment


def _all_but(*left_out: str) -> tuple[str, ...]:
    return tuple(name for name in WORKLOADS if name not in left_out)


_TF = {"TF_CPP_MIN_LOG_LEVEL": "2", "TF_USE_LEGACY_KERAS": "1"}
_XLA_FLAGS = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit --tf_xla_enable_lazy_compilation=false"

SYSTEMS = {
    "minigraph": System("product"),
    "tf115": System("tf115", _TF),
    "tf2": System("peers", _TF),
    "tf2-xla": System("peers", {**_TF, "TF_XLA_FLAGS": _XLA_FLAGS}),
    "jax": System("peers", {"JAX_PLATFORMS": "cpu"}),
    # PyTorch would run `loop` in Python, as the numpy row does with less to do per op.
    "torch": System("peers", workloads=_all_but("loop")),
    # lstm and matmul are one library call each, which leaves nothing to compile, and sparse gradients cannot be.
    "torch-compile": System("peers", workloads=_all_but("lstm", "matmul", "embedding", "loop")),
    "numpy": System("peers", workloads=("overhead", "policy", "matmul", "loop")),
}
TF_SESSIONS = ("tf115", "tf2", "tf2-xla")
