"""Whether ops join a graph or run at once."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from minigraph.framework import defaults
from minigraph.framework.eager import eager_graph
from minigraph.framework.graph import default_graphs


def executing_eagerly() -> bool:
    """Whether this thread's ops run as soon as they are called. They do not while a `function` is being traced."""
    return defaults.get_default_graph().executes_eagerly


def executing_eagerly_outside_functions() -> bool:
    """Whether this thread's ops would run at once, were it not for the functions that are being traced."""
    return defaults.get_default_graph().outermost.executes_eagerly


def enable_eager_execution(config: Any = None, device_policy: Any = None, execution_mode: Any = None) -> None:
    """Makes ops run as soon as they are called, in all threads, except within `Graph.as_default()`.

    Call it before building a graph. The arguments are hints without effect.
    """
    if defaults.global_graph().version and not defaults.is_eager_by_default():
        raise ValueError("tf.enable_eager_execution must be called at program startup, before any op is made.")
    defaults.set_eager_by_default(True)


def disable_eager_execution() -> None:
    """Makes ops join the default graph, as they do at the start."""
    defaults.set_eager_by_default(False)


def eager_mode() -> AbstractContextManager[Any]:
    """Returns a context in which this thread's ops run as soon as they are called."""
    return defaults.ModeEntry(default_graphs, eager_graph)


def graph_mode() -> AbstractContextManager[Any]:
    """Returns a context in which this thread's ops join a graph: the one that is the default outside eager mode."""
    return defaults.ModeEntry(default_graphs, defaults.symbolic_graph()) if executing_eagerly() else nullcontext()
