"""`tf.contrib.eager`, which programs import as `tfe`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api import train
from minigraph.api._variable_classes import ResourceVariable as Variable
from minigraph.api.config import experimental_list_devices as list_devices
from minigraph.api.train import Checkpoint
from minigraph.framework import TensorSpec, enable_eager_execution, executing_eagerly
from minigraph.ops import basic
from minigraph.ops.autodiff import GradientTape, custom_gradient
from minigraph.ops.state import EagerVariableStore, make_template
from minigraph.ops.state.tracking import AutoTrackable as Checkpointable
from minigraph.runtime import function, py_function

__all__ = [
    "Checkpoint",
    "Checkpointable",
    "EagerVariableStore",
    "GradientTape",
    "Iterator",
    "Saver",
    "TensorSpec",
    "Variable",
    "custom_gradient",
    "defun",
    "enable_eager_execution",
    "executing_eagerly",
    "function",
    "get_optimizer_variables",
    "gradients_function",
    "implicit_gradients",
    "implicit_value_and_gradients",
    "in_eager_mode",
    "list_devices",
    "make_template",
    "num_gpus",
    "py_func",
    "value_and_gradients_function",
]

defun, py_func, in_eager_mode, Iterator = function, py_function, executing_eagerly, iter


def num_gpus() -> int:
    """There are none."""
    return 0


class Saver:
    """A `train.Saver` for eager execution, whose methods take no session."""

    def __init__(self, var_list: Any) -> None:
        if not executing_eagerly():
            raise RuntimeError("tfe.Saver needs eager execution. Use tf.train.Saver when building graphs.")
        self._saver = train.Saver(var_list)

    def save(self, file_prefix: str, global_step: Any = None) -> Any:
        """Writes the variables, and returns the checkpoint's prefix."""
        return self._saver.save(None, file_prefix, global_step, write_meta_graph=False)

    def restore(self, file_prefix: str) -> None:
        """Sets the variables."""
        self._saver.restore(None, file_prefix)


def get_optimizer_variables(optimizer: train.Optimizer) -> list[Any]:
    """The optimizer's own variables."""
    return optimizer.variables()


def _second_result(f: Callable[..., tuple[Any, Any]]) -> Callable[..., Any]:
    @functools.wraps(f)
    def second(*args: Any, **kwargs: Any) -> Any:
        return f(*args, **kwargs)[1]

    return second


def _result_of(f: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    if (value := f(*args, **kwargs)) is None:
        raise ValueError(f"Cannot differentiate a function that returns None: {f!r}")
    return value


def implicit_value_and_gradients(f: Callable[..., Any]) -> Callable[..., Any]:
    """A function that gives the result of `f`, and a `(gradient, variable)` for each trainable variable used."""

    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        with GradientTape() as tape:
            value = _result_of(f, *args, **kwargs)
        if not (variables := tape.watched_variables()):
            raise ValueError("No trainable variables were accessed while the function was being computed.")
        return value, list(zip(tape.gradient(value, variables), variables))

    return differentiated


def implicit_gradients(f: Callable[..., Any]) -> Callable[..., Any]:
    """As `implicit_value_and_gradients`, without the result."""
    return _second_result(implicit_value_and_gradients(f))


def value_and_gradients_function(
    f: Callable[..., Any], params: Sequence[int | str] | None = None
) -> Callable[..., Any]:
    """A function that gives the result of `f`, and its gradients, weighted by `dy=`, for `params` or all arguments."""

    def differentiated(*args: Any, dy: Any = None) -> tuple[Any, Any]:
        chosen = range(len(args)) if params is None else params
        positions = [list(inspect.signature(f).parameters).index(x) if isinstance(x, str) else x for x in chosen]
        # One tensor may be passed twice, and each place has its own gradient.
        inputs = [basic.identity(x) if position in positions else x for position, x in enumerate(args)]
        sources = [inputs[position] for position in positions]
        with GradientTape() as tape:
            tape.watch(sources)
            value = _result_of(f, *inputs)
        return value, tape.gradient(value, sources, dy)

    return differentiated


def gradients_function(f: Callable[..., Any], params: Sequence[int | str] | None = None) -> Callable[..., Any]:
    """As `value_and_gradients_function`, without the result."""
    return _second_result(value_and_gradients_function(f, params))
