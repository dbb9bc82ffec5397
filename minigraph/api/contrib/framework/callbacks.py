"""Calls of Python with nested arguments and results."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.api.contrib.framework import nest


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
