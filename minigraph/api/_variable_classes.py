"""Classes of TensorFlow's that stand for several of minigraph's classes of variables."""

from __future__ import annotations

from typing import Any

from minigraph.framework import executing_eagerly_outside_functions
from minigraph.ops import state
from minigraph.ops.state.eager_variable import EagerVariable


class StandsFor(type(state.Variable)):  # type: ignore[misc]
    """The type of a class that has no instances of its own, but makes and recognises others."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return cls._make(*args, **kwargs) if "_make" in vars(cls) else super().__call__(*args, **kwargs)

    def __instancecheck__(cls, instance: Any) -> bool:
        return bool(cls._accepts(instance) if "_make" in vars(cls) else super().__instancecheck__(instance))


class ResourceVariable(state.ResourceVariable, metaclass=StandsFor):
    """A resource variable, in a graph or eagerly. No variable creator sees it."""

    @staticmethod
    def _make(*args: Any, **kwargs: Any) -> Any:
        return (EagerVariable if executing_eagerly_outside_functions() else state.ResourceVariable)(*args, **kwargs)

    @staticmethod
    def _accepts(instance: Any) -> bool:
        return isinstance(instance, state.ResourceVariable | EagerVariable)
