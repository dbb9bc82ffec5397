"""The dense layer that came before `fully_connected`."""

from __future__ import annotations

import functools
from typing import Any

from minigraph.api.contrib.layers.initializers import XAVIER
from minigraph.api.contrib.layers.utils import last_dimension
from minigraph.api.layers.named import ZEROS
from minigraph.framework import GraphKeys, add_to_collections
from minigraph.ops import maths, nn
from minigraph.ops.state import get_variable, variable_scope


def legacy_fully_connected(
    x: Any,
    num_output_units: int,
    activation_fn: Any = None,
    weight_init: Any = XAVIER,
    bias_init: Any = ZEROS,
    name: Any = None,
    weight_collections: Any = (GraphKeys.WEIGHTS,),
    bias_collections: Any = (GraphKeys.BIASES,),
    output_collections: Any = (GraphKeys.ACTIVATIONS,),
    trainable: bool = True,
    weight_regularizer: Any = None,
    bias_regularizer: Any = None,
) -> Any:
    """`activation_fn(x @ weights + bias)`, along the last axis. With None for `bias_init` there is no bias."""

    def parameter(name: str, shape: list[int], initializer: Any, regularizer: Any, keys: Any) -> Any:
        keys = list({GraphKeys.GLOBAL_VARIABLES, *(keys or ())})
        return get_variable(name, shape, x.dtype.base_dtype, initializer, regularizer, trainable, keys)

    with variable_scope(name, "fully_connected", [x]):
        shape = [last_dimension(x.shape, 2), num_output_units]
        y = maths.tensordot(x, parameter("weights", shape, weight_init, weight_regularizer, weight_collections), 1)
        if bias_init is not None:
            y = nn.bias_add(y, parameter("bias", shape[1:], bias_init, bias_regularizer, bias_collections))
        y = y if activation_fn is None else activation_fn(y)
        add_to_collections(list(output_collections or ()), y)
        return y


legacy_linear = functools.partial(legacy_fully_connected, activation_fn=None)
legacy_relu = functools.partial(legacy_fully_connected, activation_fn=nn.relu)
