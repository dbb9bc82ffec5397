"""The classes of variables as the inner modules have them."""

from __future__ import annotations

from typing import Any

from minigraph.api._variable_classes import StandsFor
from minigraph.api.metrics.common import accumulator
from minigraph.framework import TensorShape
from minigraph.ops import state
from minigraph.ops.state.storage import variable_v2


class Variable(state.Variable, metaclass=StandsFor):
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


def variable_op(
    shape: Any, dtype: Any, name: str = "Variable", set_shape: bool = True, container: str = "", shared_name: str = ""
) -> Any:
    """The bare tensor of a ref variable."""
    shape = TensorShape(shape if set_shape else None)
    return variable_v2(shape=shape, dtype=dtype, container=container, shared_name=shared_name, name=name)


def metric_variable(shape: Any, dtype: Any, validate_shape: bool = True, name: str | None = None) -> Any:
    """A local variable of zeros, in which a metric accumulates."""
    return accumulator(name or "Variable", shape, dtype)
