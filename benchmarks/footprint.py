"""Import time and installed size. Run as a script under a system's interpreter, it prints one size."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import sys
from typing import Sequence

from report import table
from systems import SYSTEMS

# system: (module to import, distributions it needs); tf2-xla and torch-compile add nothing to these
PACKAGES = {
    "minigraph": ("minigraph", ["minigraph"]),
    "minigraph, first use": ("minigraph; minigraph.Session", ["minigraph"]),
    "tf115": ("tensorflow.compat.v1", ["tensorflow"]),
    "tf2": ("tensorflow.compat.v1", ["tensorflow", "tf_keras"]),
    "jax": ("jax, jax.numpy", ["jax"]),
    "torch": ("torch", ["torch"]),
    "numpy": ("numpy", ["numpy"]),
}
IMPORT_REPEATS = 3


def installed_bytes(roots: Sequence[str]) -> int:
    """The files of these distributions and their installed requirements, without extras or bytecode."""
    if sys.version_info >= (3, 8):
        from importlib import metadata
    else:
        import importlib_metadata as metadata
    pending, seen, total = list(roots), set(), 0
    while pending:
        name = pending.pop().lower().replace("-", "_")
        if name in seen:
            continue
        seen.add(name)
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        paths = [str(file.locate()) for file in distribution.files or [] if file.suffix != ".pyc"]
        total += sum(os.path.getsize(path) for path in paths if os.path.isfile(path))
        pending += [re.split(r"[^\w.-]", line)[0] for line in distribution.requires or [] if "extra" not in line]
    return total


def _ask(name: str, *arguments: str) -> float:
    system = SYSTEMS[name.partition(",")[0]]
    command = [system.python, *arguments]
    return float(subprocess.check_output(command, env=system.process_environment(), stderr=subprocess.DEVNULL))


def main(systems: Sequence[str]) -> int:
    rows = []
    for name in (name for name in PACKAGES if name.partition(",")[0] in systems):
        module, distributions = PACKAGES[name]
        timer = f"import time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
        try:
            seconds = statistics.median(_ask(name, "-c", timer) for _ in range(IMPORT_REPEATS))
            rows.append([name, f"{seconds:.3f}", f"{_ask(name, __file__, *distributions) / 1e6:.0f}"])
        except (OSError, subprocess.CalledProcessError):
            rows.append([name, "FAIL", "FAIL"])
    print(table(["system", "import, s", "installed with dependencies, MB"], rows))
    return int(any("FAIL" in row for row in rows))


if __name__ == "__main__":
    print(installed_bytes(sys.argv[1:]))
