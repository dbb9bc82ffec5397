"""Helpers for those who write optimizers, hooks and importers of meta graphs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import minigraph as tf
from minigraph.api.train import saveables
from minigraph.api.train.meta_graphs import import_with_scope
from minigraph.api.train.run_hooks import HookRunner
from minigraph.formats import protos
from minigraph.formats.graphs.message_files import read_message
from minigraph.framework import Graph, Tensor
from minigraph.ops.state.options import without_scope

GLOBAL_STEP_READ_KEY = "global_step_read_op_cache"


class BaseSaverBuilder:
    """Where programs find the classes that describe what a saver stores. A saver takes no builder."""

    SaveSpec, SaveableObject = saveables.SaveSpec, saveables.SaveableObject


class HookedSession:
    """Calls hooks around each step of `sess`. The caller calls their `begin`, `after_create_session` and `end`."""

    def __init__(self, sess: Any, hooks: Sequence[Any]) -> None:
        self._sess, self._runner = sess, HookRunner(hooks)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sess, name)

    def should_stop(self) -> bool:
        return self._runner.stop_requested

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        if self.should_stop():
            raise RuntimeError("Run called even after should_stop requested.")
        return self._runner.run(self._sess, fetches, feed_dict, options, run_metadata)


def get_global_step_read(graph: Graph | None = None) -> Tensor | None:
    found = (graph or tf.get_default_graph()).get_collection(GLOBAL_STEP_READ_KEY)
    return found[0] if found else None


def get_or_create_global_step_read(graph: Graph | None = None) -> Tensor | None:
    """A copy of the global step, which `increment_global_step` waits for. None if there is no global step."""
    graph = graph or tf.get_default_graph()
    step = tf.train.get_global_step(graph)
    if step is not None and get_global_step_read(graph) is None:
        with graph.as_default(), graph.name_scope(f"{step.op.name}/"):
            value = step.initialized_value() if isinstance(step, tf.Variable) else step
            graph.add_to_collection(GLOBAL_STEP_READ_KEY, value + 0)
    return get_global_step_read(graph)


def increment_global_step(increment: Any, graph: Graph | None = None) -> Any:
    graph = graph or tf.get_default_graph()
    if (step := tf.train.get_global_step(graph)) is None:
        raise ValueError("Global step tensor should be created by tf.train.get_or_create_global_step before this.")
    with graph.as_default(), graph.name_scope(f"{step.op.name}/"):
        with graph.control_dependencies([get_or_create_global_step_read(graph)]):
            return tf.assign_add(step, increment)


def hessian_vector_product(ys: Any, xs: list[Any], v: list[Any]) -> list[Any]:
    if len(xs) != len(v):
        raise ValueError("xs and v must have the same length.")
    pairs = zip(tf.gradients(ys, xs), v)
    return tf.gradients([slope * tf.stop_gradient(each) for slope, each in pairs if slope is not None], xs)


def meta_graph_filename(checkpoint_filename: str, meta_graph_suffix: str = "meta") -> str:
    stem, _, shards = checkpoint_filename.rpartition("-?????-of-")
    return f"{stem if shards.isdecimal() and stem else checkpoint_filename}.{meta_graph_suffix}"


def read_meta_graph_file(filename: str) -> Any:
    if not tf.gfile.Exists(filename):
        raise OSError(f"File {filename} does not exist.")
    return read_message(filename, protos.MetaGraphDef)


def _variables_under(scope: str | None, graph: Graph) -> dict[str, Any]:
    prefix = f"{scope.rstrip('/')}/" if scope else ""
    variables = graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)
    return {without_scope(each.name, scope): each for each in variables if each.name.startswith(prefix)}


def export_scoped_meta_graph(
    filename: str | None = None,
    graph_def: Any = None,
    graph: Graph | None = None,
    export_scope: str | None = None,
    **options: Any,
) -> tuple[Any, dict[str, Any]]:
    """The meta graph of a scope, and the scope's variables by their names within it."""
    graph = graph or tf.get_default_graph()
    exported = tf.train.export_meta_graph(
        filename, graph_def=graph_def, graph=graph, export_scope=export_scope, **options
    )
    return exported, _variables_under(export_scope, graph)


def import_scoped_meta_graph(
    meta_graph_or_file: Any,
    clear_devices: bool = False,
    graph: Graph | None = None,
    import_scope: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Imports a meta graph, and gives its variables by the names that they have in it."""
    with (graph or tf.get_default_graph()).as_default() as target:
        _, scope = import_with_scope(meta_graph_or_file, clear_devices, import_scope, makes_saver=False, **options)
    return _variables_under(scope, target)


def copy_scoped_meta_graph(
    from_scope: str, to_scope: str, from_graph: Graph | None = None, to_graph: Graph | None = None
) -> dict[str, Any]:
    from_graph, to_graph = from_graph or tf.get_default_graph(), to_graph or tf.get_default_graph()
    if from_graph is to_graph and from_scope == to_scope:
        raise ValueError("'from_scope' and 'to_scope' need to be different when performing copy in the same graph.")
    exported, _ = export_scoped_meta_graph(graph=from_graph, export_scope=from_scope)
    return import_scoped_meta_graph(exported, graph=to_graph, import_scope=to_scope)
