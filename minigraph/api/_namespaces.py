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

from minigraph.api._lazy import LazyNames

# Top-level names that are costly to import, by the module that has them.
_MEMBERS = {
    "minigraph.api._behaviors": """
        control_flow_v2_enabled disable_control_flow_v2 disable_tensor_equality disable_v2_behavior
        disable_v2_tensorshape enable_control_flow_v2 enable_tensor_equality enable_v2_behavior enable_v2_tensorshape
    """,
    "minigraph.api._binning": "histogram_fixed_width histogram_fixed_width_bins unravel_index",
    "minigraph.api._critical_section": "CriticalSection",
    "minigraph.api._specs": "IndexedSlicesSpec TensorArraySpec",
    "minigraph.api.data.experimental.consuming": "OptionalSpec",
    "minigraph.api.data.structure": "SparseTensorSpec",
    "minigraph.api.logging": "get_logger",
    "minigraph.api.quantization": """
        fake_quant_with_min_max_args fake_quant_with_min_max_args_gradient fake_quant_with_min_max_vars
        fake_quant_with_min_max_vars_gradient fake_quant_with_min_max_vars_per_channel
        fake_quant_with_min_max_vars_per_channel_gradient
    """,
    "minigraph.api.version": "COMPILER_VERSION GIT_VERSION VERSION",
    "minigraph.formats.graphs.exporting": """
        GRAPH_DEF_VERSION GRAPH_DEF_VERSION_MIN_CONSUMER GRAPH_DEF_VERSION_MIN_PRODUCER
    """,
    "minigraph.formats.graphs.importing": "import_graph_def",
    "minigraph.formats.graphs.tensors": "make_ndarray make_tensor_proto",
    "minigraph.formats.protos": """
        AttrValue ConfigProto Event GPUOptions GraphDef GraphOptions HistogramProto LogMessage MetaGraphDef NameAttrList
        NodeDef OptimizerOptions RunMetadata RunOptions SessionLog Summary SummaryMetadata TensorInfo TensorProto
    """,
    "minigraph.framework.specs": "TypeSpec",
    "minigraph.ops.control.vectorizing": "vectorized_map",
    "minigraph.ops.core.gradient_registry": "no_gradient",
    "minigraph.ops.debugging.clock": "timestamp",
    "minigraph.ops.queues.accumulators": """
        ConditionalAccumulator ConditionalAccumulatorBase SparseConditionalAccumulator
    """,
    "minigraph.runtime.eager.wrapping": "wrap_function",
    "minigraph.runtime.handles": "delete_session_tensor get_session_handle get_session_tensor",
    "minigraph.tools.alias": "alias_as_tensorflow",
}
_ELSEWHERE = {name: f"minigraph.framework.{name}" for name in ("errors", "nest")}
_OWN_PLACE = ("ir", "passes")
_FOLDERS = (*_OWN_PLACE, "api", "formats", "framework", "ops", "runtime", "tools")


@functools.cache
def _libraries() -> dict[str, str]:
    entries = (entry.removesuffix(".py") for entry in os.listdir(os.path.dirname(__file__)))
    names = [name for name in entries if name.isidentifier() and name[0] != "_"]
    return {**_ELSEWHERE, **{name: f"minigraph.api.{name}" for name in names}}


@functools.cache
def core_names() -> dict[str, Any]:
    """Loads the core, and puts its names into the package."""
    core = vars(importlib.import_module("minigraph.api._top_level"))
    names = {name: value for name, value in core.items() if name[0] != "_"}
    vars(sys.modules["minigraph"]).update(names)
    return names


@functools.cache
def _lazy() -> LazyNames:
    return LazyNames("minigraph", _MEMBERS, {name: f"minigraph.{name}" for name in (*_libraries(), *_OWN_PLACE)})


def lazy_attribute(name: str) -> Any:
    if name == "__all__":
        return sorted({*core_names(), *_lazy().names})
    # The core's own modules ask the package for its folders while it loads.
    if name[:1] != "_" and name not in _FOLDERS and name in core_names():
        return core_names()[name]
    return _lazy().load(name)


def attribute_names() -> list[str]:
    core_names()
    return _lazy().with_loaded()


def _inner_module(name: str) -> Any:
    alias = importlib.import_module("minigraph.tools.alias.modules")
    return alias.find_module(name.replace("minigraph", "tensorflow", 1))


class _Finder:
    """Answers an import of `minigraph.train.x` with the module `minigraph.api.train.x` itself, not a second copy.

    The inner paths of TensorFlow's `contrib`, such as `contrib.layers.python.layers`, are those of the alias.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        package, library, *rest = f"{name}.".split(".")
        if package != "minigraph" or library not in _libraries():
            return None
        if library == "contrib" and "python" in rest:
            return importlib.machinery.ModuleSpec(name, self) if _inner_module(name) else None  # type: ignore[arg-type]
        real_name = ".".join([_libraries()[library], *rest[:-1]])
        return importlib.machinery.ModuleSpec(name, self, origin=real_name)  # type: ignore[arg-type]

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        core_names()
        name, origin = module.__name__, module.__spec__.origin
        sys.modules[name] = importlib.import_module(origin) if origin else _inner_module(name)


def install_finder() -> None:
    sys.meta_path.insert(0, _Finder())
