"""The activations, initializers, regularizers and constraints that a layer can be given by name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from minigraph.framework import Tensor
from minigraph.ops import maths, nn
from minigraph.ops.random import initializers

_EPSILON = 1e-7


def linear(x: Any) -> Any:
    """The activation that changes nothing."""
    return x


def _hard_sigmoid(x: Tensor) -> Any:
    return maths.clip_by_value(x * 0.2 + 0.5, 0.0, 1.0)


# TensorFlow composes these two of other ops, and programs look a layer's output up by the name of the last.
def _selu(x: Tensor) -> Tensor:
    return nn.selu(x, name="mul_1")


def _softmax(x: Tensor) -> Tensor:
    return nn.softmax(x, name=None if x.shape.rank == 2 else "truediv")


def _penalty(weight: Tensor, l1: float = 0.0, l2: float = 0.0) -> Any:
    total: Any = 0.0
    for factor, size in ((l1, maths.abs), (l2, maths.square)):
        if factor:
            total += factor * maths.reduce_sum(size(weight))
    return total


def _non_negative(weight: Tensor) -> Any:
    return weight * maths.cast(weight >= 0, weight.dtype.base_dtype)


def _rescaled(weight: Tensor, least: float, most: float) -> Any:
    norms = maths.sqrt(maths.reduce_sum(maths.square(weight), 0, keepdims=True))
    return weight * (maths.clip_by_value(norms, least, most) / (norms + _EPSILON))


def _with_class_names(table: Mapping[str, Any]) -> dict[str, Any]:
    return {**table, **{name.title().replace("_", ""): value for name, value in table.items()}}


_ACTIVATIONS = {
    "elu": nn.elu,
    "exponential": maths.exp,
    "hard_sigmoid": _hard_sigmoid,
    "linear": linear,
    "relu": nn.relu,
    "selu": _selu,
    "sigmoid": maths.sigmoid,
    "softmax": _softmax,
    "softplus": nn.softplus,
    "softsign": nn.softsign,
    "tanh": maths.tanh,
}
# By name, the random ones are narrower than their classes are by default.
_normal = partial(initializers.RandomNormal, 0.0, 0.05)
_uniform = partial(initializers.RandomUniform, -0.05, 0.05)
_INITIALIZERS = {
    **_with_class_names(
        {
            "constant": initializers.Constant,
            "glorot_normal": initializers.GlorotNormal,
            "glorot_uniform": initializers.GlorotUniform,
            "identity": initializers.Identity,
            "ones": initializers.Ones,
            "orthogonal": initializers.Orthogonal,
            "random_normal": _normal,
            "random_uniform": _uniform,
            "truncated_normal": partial(initializers.TruncatedNormal, 0.0, 0.05),
            "zeros": initializers.Zeros,
        }
    ),
    "VarianceScaling": initializers.VarianceScaling,
    "he_normal": initializers.he_normal,
    "he_uniform": initializers.he_uniform,
    "lecun_normal": initializers.lecun_normal,
    "lecun_uniform": initializers.lecun_uniform,
    "normal": _normal,
    "one": initializers.Ones,
    "uniform": _uniform,
    "zero": initializers.Zeros,
}
_REGULARIZERS = {
    "l1": partial(_penalty, l1=0.01),
    "l2": partial(_penalty, l2=0.01),
    "l1_l2": partial(_penalty, l1=0.01, l2=0.01),
}
_CONSTRAINTS = _with_class_names(
    {
        "max_norm": partial(_rescaled, least=0.0, most=2.0),
        "min_max_norm": partial(_rescaled, least=0.0, most=1.0),
        "non_neg": _non_negative,
        "unit_norm": partial(_rescaled, least=1.0, most=1.0),
    }
)

ZEROS = initializers.Zeros()
ONES = initializers.Ones()


def _find(kind: str, table: Mapping[str, Any], given: Any, error: type[Exception] = ValueError) -> Any:
    if isinstance(given, str):
        if given not in table:
            raise ValueError(f"Unknown {kind}: {given!r}. The names are {', '.join(sorted(table))}.")
        return table[given]
    if given is not None and not callable(given):
        raise error(f"Could not interpret {kind} identifier: {given!r}. Give a name, a callable or None.")
    return given


def activation(given: Any) -> Callable[[Any], Any]:
    return linear if given is None else _find("activation function", _ACTIVATIONS, given, TypeError)


def initializer(given: Any) -> Any:
    found = _find("initializer", _INITIALIZERS, given)
    return found() if isinstance(given, str) else found


def regularizer(given: Any) -> Any:
    return _find("regularizer", _REGULARIZERS, given)


def constraint(given: Any) -> Any:
    return _find("constraint", _CONSTRAINTS, given)
