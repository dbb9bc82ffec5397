"""The names that NumPy and Python had in TensorFlow 1's time, and have dropped since."""

from __future__ import annotations

import collections
import collections.abc
import functools
import inspect
import math
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import Tensor

_RENAMED_IN_NUMPY = {
    "Inf": "inf",
    "Infinity": "inf",
    "NAN": "nan",
    "NaN": "nan",
    "PINF": "inf",
    "alltrue": "all",
    "bool8": "bool_",
    "cfloat": "complex128",
    "complex_": "complex128",
    "cumproduct": "cumprod",
    "float_": "float64",
    "infty": "inf",
    "int0": "intp",
    "longfloat": "longdouble",
    "mat": "asmatrix",
    "product": "prod",
    "round_": "round",
    "row_stack": "vstack",
    "sometrue": "any",
    "string_": "bytes_",
    "trapz": "trapezoid",
    "uint0": "uintp",
    "unicode_": "str_",
}


def _as_float_array(a: Any, dtype: Any = np.float64) -> Any:
    return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else np.float64)


def _copying_if_needed(make_array: Callable[..., Any]) -> Callable[..., Any]:
    """`copy=False` asked to avoid a copy, and now forbids one."""

    @functools.wraps(make_array)
    def array(*args: Any, copy: Any = True, **kwargs: Any) -> Any:
        return make_array(*args, copy=None if copy is False else copy, **kwargs)

    return array


def _as_objects(items: Any) -> Any:
    """Nested lists as an array of objects, in which a symbolic tensor is one element."""
    if isinstance(items, list | tuple):
        return np.stack([_as_objects(item) for item in items])
    if not isinstance(items, Tensor):
        return np.asarray(items, object)
    holder = np.empty((), object)
    holder[()] = items
    return holder


def _taking_tensors(function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy took the items of a list that refused to become arrays as plain objects, and now passes the refusal on."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except NotImplementedError:
            if not (args and isinstance(args[0], list | tuple)):
                raise
        return function(_as_objects(args[0]), *args[1:], **kwargs)

    return call


class ArgSpec(NamedTuple):
    args: list[str]
    varargs: str | None
    keywords: str | None
    defaults: tuple[Any, ...] | None


def getargspec(func: Any) -> ArgSpec:
    """The positional parameters of a function."""
    return ArgSpec(*inspect.getfullargspec(func)[:4])


def restore() -> None:
    """Adds the names that are missing. Of those that exist, it changes only a few of NumPy's, to accept more."""
    vars(np)["array"] = _copying_if_needed(np.array)
    for name in ("array", "prod", "shape", "sum"):
        vars(np)[name] = _taking_tensors(getattr(np, name))
    old_names: dict[Any, dict[str, Any]] = {
        np: {
            **{kind.__name__: kind for kind in (complex, float, int, object, str)},
            **{old: getattr(np, new) for old, new in _RENAMED_IN_NUMPY.items()},
            "NINF": -math.inf,
            "VisibleDeprecationWarning": np.exceptions.VisibleDeprecationWarning,
            "asfarray": _as_float_array,
            "asscalar": lambda a: a.item(),
            "in1d": lambda ar1, *args, **kwargs: np.isin(np.ravel(ar1), *args, **kwargs),
            "math": math,
            "unicode": str,
            "warnings": warnings,
        },
        collections: {name: getattr(collections.abc, name) for name in collections.abc.__all__},
        inspect: {"ArgSpec": ArgSpec, "getargspec": getargspec},
        time: {"clock": time.process_time},
    }
    for module, names in old_names.items():
        for name, value in names.items():
            vars(module).setdefault(name, value)
