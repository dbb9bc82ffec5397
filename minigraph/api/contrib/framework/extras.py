"""Initializers, specs and callbacks that only `contrib.framework` has."""

from __future__ import annotations

from typing import Any

import numpy as np

import minigraph as tf
from minigraph.framework.specs import TensorSpec
from minigraph.ops.random.initializers import Orthogonal
from minigraph.ops.state.options import with_scope, without_scope


def prepend_name_scope(name: str, import_scope: str | None) -> str:
    """The name of an op, tensor, control input or colocation group once it is imported under a scope."""
    mark, rest = _marked(name)
    return mark + with_scope(rest, import_scope)


def strip_name_scope(name: str, export_scope: str | None) -> str:
    """Undoes `prepend_name_scope`."""
    mark, rest = _marked(name)
    return mark + without_scope(rest, export_scope)


def _marked(name: str) -> tuple[str, str]:
    mark = next(mark for mark in ("^", "loc:@", "") if name.startswith(mark))
    return mark, name.removeprefix(mark)


def zero_initializer(ref: Any, use_locking: bool = True, name: str = "zero_initializer") -> Any:
    """Gives zeros to a variable that has no value yet. One that has a value is an error."""
    with tf.name_scope(name, "zero_initializer", [ref]):
        is_fresh = tf.logical_not(tf.is_variable_initialized(ref))
        with tf.control_dependencies([tf.Assert(is_fresh, [f"{ref.name} is already initialized"])]):
            return tf.assign(ref, tf.zeros(ref.shape, ref.dtype.base_dtype), use_locking=use_locking)


def py_func(
    func: Any,
    args: Any = (),
    kwargs: Any = None,
    output_types: Any = None,
    output_shapes: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """`tf.py_func` with nested arguments and results. The types and shapes may be functions of the arguments."""
    arguments = (args, kwargs or {})
    types, shapes = (x(*args, **arguments[1]) if callable(x) else x for x in (output_types, output_shapes))
    types = [] if types is None else types
    nest = tf.contrib.framework.nest

    def flat_func(*leaves: Any) -> Any:
        positional, named = nest.pack_sequence_as(arguments, leaves)
        results = func(*positional, **named)
        return nest.flatten_up_to(types, results) if nest.flatten(types) else None

    outputs = tf.py_func(flat_func, nest.flatten(arguments), nest.flatten(types), stateful, name)
    if not nest.flatten(types):
        return outputs
    for output, shape in zip(outputs, () if shapes is None else nest.flatten_up_to(types, shapes)):
        output.set_shape(shape)
    return nest.pack_sequence_as(types, outputs)


class convolutional_delta_orthogonal(Orthogonal):
    """A kernel that is zero but for an orthogonal matrix at its centre (Xiao et al., 2018)."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Any:
        *window, rows, columns = tf.TensorShape(shape).as_list()
        if not 1 <= len(window) <= 3 or rows > columns:
            raise ValueError(f"A kernel must have 3 to 5 axes, and no more inputs than outputs, but is {shape}.")
        square = super().__call__([columns, columns], dtype)
        margins = [[(size - 1) // 2, size // 2] for size in window]
        return tf.pad(tf.reshape(square[:rows], [1] * len(window) + [rows, columns]), [*margins, [0, 0], [0, 0]])


class BoundedTensorSpec(TensorSpec):
    """A `TensorSpec` with inclusive bounds, which broadcast to its shape."""

    def __init__(self, shape: Any, dtype: Any, minimum: Any, maximum: Any, name: str | None = None) -> None:
        super().__init__(shape, dtype, name)
        if minimum is None or maximum is None:
            raise ValueError(f"minimum and maximum must be given, but are {minimum} and {maximum}.")
        self.minimum, self.maximum = (np.array(x, self.dtype.as_numpy_dtype) for x in (minimum, maximum))
        for bound in (self.minimum, self.maximum):
            tf.broadcast_static_shape(self.shape, tf.TensorShape(bound.shape))
            bound.setflags(write=False)

    @classmethod
    def from_spec(cls, spec: Any, name: str | None = None) -> BoundedTensorSpec:
        """A copy. The bounds that `spec` lacks are those of its type."""
        low, high = getattr(spec, "minimum", spec.dtype.min), getattr(spec, "maximum", spec.dtype.max)
        return cls(spec.shape, spec.dtype, low, high, name or spec.name)

    def _identity(self) -> tuple[Any, ...]:
        return (*super()._identity(), repr(self.minimum.tolist()), repr(self.maximum.tolist()))
