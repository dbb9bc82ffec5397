"""Makes each library in this folder appear, when first used, as `minigraph.NAME`: as an attribute and as an import."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

# Top-level names that are costly to import, by the module that has them.
_LAZY_NAMES = {
    **dict.fromkeys(
        ["Event", "HistogramProto", "LogMessage", "SessionLog", "Summary", "SummaryMetadata"],
        "minigraph.formats.protos",
    ),
    "SparseTensorSpec": "minigraph.api.data.structure",
    **dict.fromkeys(
        ["ConditionalAccumulator", "ConditionalAccumulatorBase", "SparseConditionalAccumulator"],
        "minigraph.ops.queues.accumulators",
    ),
    "CriticalSection": "minigraph.api._critical_section",
    **dict.fromkeys(["IndexedSlicesSpec", "TensorArraySpec"], "minigraph.api._specs"),
    "TypeSpec": "minigraph.framework.specs",
    "OptionalSpec": "minigraph.api.data.experimental.consuming",
    **dict.fromkeys(["delete_session_tensor", "get_session_handle", "get_session_tensor"], "minigraph.runtime.handles"),
    "get_logger": "minigraph.api.logging",
    **dict.fromkeys(
        ["ConfigProto", "GPUOptions", "GraphOptions", "OptimizerOptions", "RunMetadata", "RunOptions"],
        "minigraph.formats.protos",
    ),
    **dict.fromkeys(
        ["AttrValue", "GraphDef", "MetaGraphDef", "NameAttrList", "NodeDef", "TensorInfo", "TensorProto"],
        "minigraph.formats.protos",
    ),
    **dict.fromkeys(["make_ndarray", "make_tensor_proto"], "minigraph.formats.graphs.tensors"),
    **dict.fromkeys(
        ["GRAPH_DEF_VERSION", "GRAPH_DEF_VERSION_MIN_CONSUMER", "GRAPH_DEF_VERSION_MIN_PRODUCER"],
        "minigraph.formats.graphs.exporting",
    ),
    **dict.fromkeys(["COMPILER_VERSION", "GIT_VERSION", "VERSION"], "minigraph.api.version"),
    **{
        f"{verb}_{switch}": "minigraph.api._behaviors"
        for verb in ("enable", "disable")
        for switch in ("control_flow_v2", "tensor_equality", "v2_behavior", "v2_tensorshape")
    },
    "control_flow_v2_enabled": "minigraph.api._behaviors",
    **dict.fromkeys(
        ["grad_pass_through", "guarantee_const", "op_scope", "recompute_grad", "unravel_index"],
        "minigraph.api._extras",
    ),
    **dict.fromkeys(["histogram_fixed_width", "histogram_fixed_width_bins"], "minigraph.api._extras"),
    **{
        f"fake_quant_with_min_max_{kind}{ending}": "minigraph.api.quantization"
        for kind in ("args", "vars", "vars_per_channel")
        for ending in ("", "_gradient")
    },
    "no_gradient": "minigraph.ops.core.gradient_registry",
    "wrap_function": "minigraph.runtime.eager.wrapping",
    "fingerprint": "minigraph.api._extras",
    "timestamp": "minigraph.ops.debugging.clock",
    "vectorized_map": "minigraph.ops.control.vectorizing",
    "alias_as_tensorflow": "minigraph.tools.alias",
    "import_graph_def": "minigraph.formats.graphs.importing",
}
_ELSEWHERE = {name: f"minigraph.framework.{name}" for name in ("errors", "nest")}
_OWN_PLACE = ("ir", "passes")
_FOLDERS = (*_OWN_PLACE, "api", "formats", "framework", "ops", "runtime", "tools")


@functools.cache
def _libraries() -> dict[str, str]:
    entries = (entry.removesuffix(".py") for entry in os.listdir(os.path.dirname(__file__)))
    names = [name for name in entries if name.isidentifier() and name[0] != "_" and name != "namespaces"]
    return {**_ELSEWHERE, **{name: f"minigraph.api.{name}" for name in names}}


@functools.cache
def core_names() -> dict[str, Any]:
    """Loads the core, and puts its names into the package."""
    core = vars(importlib.import_module("minigraph.api._top_level"))
    names = {name: value for name, value in core.items() if name[0] != "_"}
    vars(sys.modules["minigraph"]).update(names)
    return names


def lazy_attribute(name: str) -> Any:
    if name == "__all__":
        return list(core_names())
    # The core's own modules ask the package for its folders while it loads.
    if name[:1] != "_" and name not in _FOLDERS and name in core_names():
        return core_names()[name]
    if name in _LAZY_NAMES:
        found = getattr(importlib.import_module(_LAZY_NAMES[name]), name)
        setattr(sys.modules["minigraph"], name, found)
        return found
    if name in _libraries() or name in _OWN_PLACE:
        return importlib.import_module(f"minigraph.{name}")
    raise AttributeError(f"module 'minigraph' has no attribute {name!r}")


def attribute_names() -> list[str]:
    return sorted({*core_names(), *vars(sys.modules["minigraph"]), *_LAZY_NAMES, *_libraries(), *_OWN_PLACE})


class _Finder:
    """Answers an import of `minigraph.train.x` with the module `minigraph.api.train.x` itself, not a second copy."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        package, library, *rest = f"{name}.".split(".")
        if package != "minigraph" or library not in _libraries():
            return None
        real_name = ".".join([_libraries()[library], *rest[:-1]])
        return importlib.machinery.ModuleSpec(name, self, origin=real_name)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        core_names()
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.origin)


def install_finder() -> None:
    sys.meta_path.insert(0, _Finder())
