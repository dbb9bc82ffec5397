"""Helpers for those who write optimizers, hooks and savers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import minigraph as tf
from minigraph.api.train import saveables
from minigraph.api.train.run_hooks import HookRunner
from minigraph.framework import Graph, Tensor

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
