"""`keras.backend`: the ops under the names that Keras gave them."""

from minigraph.api.keras.backend import maths as _maths
from minigraph.api.keras.backend import networks as _networks
from minigraph.api.keras.backend import sequences as _sequences
from minigraph.api.keras.backend import settings as _settings
from minigraph.api.keras.backend import values as _values
from minigraph.api.keras.backend.maths import *
from minigraph.api.keras.backend.networks import *
from minigraph.api.keras.backend.sequences import *
from minigraph.api.keras.backend.settings import *
from minigraph.api.keras.backend.values import *
from minigraph.framework import name_scope
from minigraph.ops.arrays import reshape, transpose
from minigraph.ops.control import foldl, foldr, map_fn
from minigraph.ops.maths import (
    abs,
    cast,
    cos,
    equal,
    exp,
    greater,
    greater_equal,
    less,
    less_equal,
    log,
    maximum,
    minimum,
    not_equal,
    round,
    sigmoid,
    sign,
    sin,
    square,
    tanh,
)
from minigraph.ops.nn import softplus, softsign

__all__ = [
    "abs",
    "cast",
    "cos",
    "equal",
    "exp",
    "foldl",
    "foldr",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "log",
    "map_fn",
    "maximum",
    "minimum",
    "name_scope",
    "not_equal",
    "reshape",
    "round",
    "sigmoid",
    "sign",
    "sin",
    "softplus",
    "softsign",
    "square",
    "tanh",
    "transpose",
]
__all__ += _maths.__all__
__all__ += _networks.__all__
__all__ += _sequences.__all__
__all__ += _settings.__all__
__all__ += _values.__all__
