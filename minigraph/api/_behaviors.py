"""The switches between the habits of TensorFlow 1, which hold at the start, and those of TensorFlow 2."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from minigraph.framework import Dimension, TensorShape, modes
from minigraph.framework.tensor import Operand
from minigraph.ops import maths, state


@dataclass
class _Switches:
    control_flow_v2: bool = False


_switches = _Switches()
_get_dimension, _iterate_dimensions = TensorShape.__getitem__, TensorShape.__iter__


def _called_by_user() -> bool:
    """minigraph's own code keeps the old habits, whatever the program has chosen."""
    return str(sys._getframe(2).f_globals.get("__name__")).partition(".")[0] != "minigraph"


def _get_size(shape: TensorShape, key: Any) -> Any:
    found = _get_dimension(shape, key)
    return found.value if isinstance(found, Dimension) and _called_by_user() else found


def _iterate_sizes(shape: TensorShape) -> Iterator[Any]:
    return iter(shape.as_list()) if _called_by_user() else _iterate_dimensions(shape)


def _equal(x: Any, y: Any) -> Any:
    is_elementwise = y is not None and _called_by_user() and modes.executing_eagerly_outside_functions()
    return maths.equal(x, y) if is_elementwise else x is y


def _not_equal(x: Any, y: Any) -> Any:
    is_elementwise = y is not None and _called_by_user() and modes.executing_eagerly_outside_functions()
    return maths.not_equal(x, y) if is_elementwise else x is not y


def _set_methods(owner: type, **methods: Any) -> None:
    """Methods are exchanged, so that programs which never switch pay nothing for it."""
    for name, method in methods.items():
        setattr(owner, name, method)


def enable_v2_tensorshape() -> None:
    """Makes the items of a shape integers or None."""
    _set_methods(TensorShape, __getitem__=_get_size, __iter__=_iterate_sizes)


def disable_v2_tensorshape() -> None:
    """Makes the items of a shape `Dimension`s."""
    _set_methods(TensorShape, __getitem__=_get_dimension, __iter__=_iterate_dimensions)


def enable_tensor_equality() -> None:
    """Makes `==` and `!=` compare the elements of tensors, while execution is eager."""
    _set_methods(Operand, __eq__=_equal, __ne__=_not_equal)


def disable_tensor_equality() -> None:
    """Makes a tensor equal only to itself."""
    _set_methods(Operand, __eq__=object.__eq__, __ne__=object.__ne__)


def enable_control_flow_v2() -> None:
    """Changes only what `control_flow_v2_enabled` says: there is one kind of control flow, which serves for both."""
    _switches.control_flow_v2 = True


def disable_control_flow_v2() -> None:
    """Undoes `enable_control_flow_v2`."""
    _switches.control_flow_v2 = False


def control_flow_v2_enabled() -> bool:
    """Whether `enable_control_flow_v2` is in force."""
    return _switches.control_flow_v2


def enable_v2_behavior() -> None:
    """Turns on eager execution, resource variables, and the other `enable_` switches. Call it before making an op."""
    modes.enable_eager_execution()
    state.enable_resource_variables()
    enable_v2_tensorshape()
    enable_tensor_equality()
    enable_control_flow_v2()


def disable_v2_behavior() -> None:
    """Puts every switch back as it was at the start."""
    modes.disable_eager_execution()
    state.disable_resource_variables()
    disable_v2_tensorshape()
    disable_tensor_equality()
    disable_control_flow_v2()
