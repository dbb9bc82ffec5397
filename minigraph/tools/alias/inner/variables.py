"""The classes of variables as the inner modules have them."""

from __future__ import annotations

from typing import Any

from minigraph.api.metrics.common import accumulator
from minigraph.framework import TensorShape, executing_eagerly_outside_functions
from minigraph.ops import state
from minigraph.ops.state.eager_variable import EagerVariable
from minigraph.ops.state.storage import variable_v2


class _StandsFor(type(state.Variable)):  # type: ignore[misc]
    """The type of a class that has no instances of its own, but makes and recognises others."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return cls._make(*args, **kwargs) if "_make" in vars(cls) else super().__call__(*args, **kwargs)

    def __instancecheck__(cls, instance: Any) -> bool:
        return bool(cls._accepts(instance) if "_make" in vars(cls) else super().__instancecheck__(instance))


class Variable(state.Variable, metaclass=_StandsFor):
    """The class of TensorFlow 2: it makes resource variables, and every variable is an instance."""

    @staticmethod
    def _make(
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        **others: Any,
    ) -> Any:
        return state.Variable(
            initial_value, trainable, None, validate_shape, caching_device, name, use_resource=True, **others
        )

    @staticmethod
    def _accepts(instance: Any) -> bool:
        return isinstance(instance, state.Variable)


class ResourceVariable(state.ResourceVariable, metaclass=_StandsFor):
    """A resource variable, in a graph or eagerly. No variable creator sees it."""

    @staticmethod
    def _make(*args: Any, **kwargs: Any) -> Any:
        return (EagerVariable if executing_eagerly_outside_functions() else state.ResourceVariable)(*args, **kwargs)

    @staticmethod
    def _accepts(instance: Any) -> bool:
        return isinstance(instance, state.ResourceVariable | EagerVariable)


def variable_op(
    shape: Any, dtype: Any, name: str = "Variable", set_shape: bool = True, container: str = "", shared_name: str = ""
) -> Any:
    """The bare tensor of a ref variable."""
    shape = TensorShape(shape if set_shape else None)
    return variable_v2(shape=shape, dtype=dtype, container=container, shared_name=shared_name, name=name)


def metric_variable(shape: Any, dtype: Any, validate_shape: bool = True, name: str | None = None) -> Any:
    """A local variable of zeros, in which a metric accumulates."""
    return accumulator(name or "Variable", shape, dtype, validate_shape)
