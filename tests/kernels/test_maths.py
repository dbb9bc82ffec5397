import math
import re
from functools import cache

import numpy as np
import pytest

from kernels.scalar_harness import applying, load_maps, runnable_target, ulps
from minigraph_kernels.cpu import maths
from minigraph_kernels.elements import Element

pytestmark = pytest.mark.parametrize("target_name", ["host", "baseline"])
ELEMENTS = [Element.F32, Element.F64]


def erf(x):
    """Sums a series of positive terms, to be accurate in whatever precision `x` has."""
    x = np.clip(x, -7, 7)
    term, total = x, x
    for n in range(1, 160):
        term = term * (2 * x * x) / (2 * n + 1)
        total = total + term
    return total * np.exp(-x * x) / np.sqrt(np.arctan(x.dtype.type(1)))


EXACT = {
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "tanh": np.tanh,
    "sin": np.sin,
    "cos": np.cos,
    "erf": erf,
    "logistic": lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x))),
}


@cache
def compiled(target_name):
    maps = {
        (name, element): applying(name, element, 16, arity=2 if name == "pow" else 1)
        for name in maths.VECTORISED
        for element in ELEMENTS
    }
    return load_maps(maps, runnable_target(target_name))


def documented_bound(name, element):
    bounds = re.findall(r"([\d.]+) ulp", maths.VECTORISED[name].__doc__)
    return float(bounds[0 if element is Element.F32 else -1])


def arguments(element, count, seed=0):
    rng, info = np.random.default_rng(seed), np.finfo(element.numpy)
    edges = np.array([0, info.tiny, info.eps, 1, 4, 6, 9, 20, -math.log(info.tiny), math.log(info.max), info.max])
    parts = [
        np.array([np.nan, np.inf, -np.inf, -0.0]),
        np.outer(np.concatenate([edges, -edges]), 1 + float(info.eps) * np.arange(-4, 5)).ravel(),
        np.frombuffer(rng.bytes(count * element.bytes), element.numpy),
        np.exp2(rng.uniform(-30, 33, count)) * rng.choice([-1, 1], count),
        np.floor(np.exp2(rng.uniform(0, 31, count))) * (math.pi / 2),
        *(rng.uniform(-limit, limit, count) for limit in (1.5, 10, math.log(info.max) + 3)),
    ]
    x = np.concatenate([part.astype(element.numpy) for part in parts])
    return x[~(np.abs(x) < info.tiny) | (x == 0)]


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("name", EXACT)
def test_error_is_within_the_documented_bound(name, element, target_name):
    wide = np.float64 if element is Element.F32 else np.longdouble
    if np.finfo(wide).nmant < np.finfo(element.numpy).nmant + 10:
        pytest.skip("There is no type more precise than float64 here.")
    with np.errstate(all="ignore"):
        x = arguments(element, 500 if name == "erf" else 5000)
        error = ulps(compiled(target_name)((name, element), x), EXACT[name](x.astype(wide)))
    assert error.max() <= documented_bound(name, element), x[error.argmax()]


def test_float32_pow_is_within_the_documented_bound(target_name):
    rng = np.random.default_rng(0)
    x = np.concatenate([np.exp2(rng.uniform(-126, 127, 20000)), rng.uniform(0.6, 1.5, 20000)])
    y = rng.uniform(-135, 135, len(x)) / np.log2(x)
    x, y = np.concatenate([x, -x]).astype(np.float32), np.concatenate([y, np.rint(y)]).astype(np.float32)
    error = ulps(compiled(target_name)(("pow", Element.F32), x, y), np.power(x, y, dtype=np.float64))
    assert error.max() <= documented_bound("pow", Element.F32)


def test_float32_pow_of_small_integers_is_exact(target_name):
    x, y = (grid.ravel() for grid in np.meshgrid(np.arange(-15, 16), np.arange(7)))
    actual = compiled(target_name)(("pow", Element.F32), x.astype(np.float32), y.astype(np.float32))
    np.testing.assert_array_equal(actual, x**y)


@pytest.mark.parametrize("element", ELEMENTS)
def test_landmarks_are_exact(element, target_name):
    for name, x, expected in [
        ("exp", [0, -np.inf], [1, 0]),
        ("expm1", [-50, -np.inf], [-1, -1]),
        ("log", [1], [0]),
        ("cos", [0], [1]),
        ("logistic", [0, 50, np.inf, -np.inf], [0.5, 1, 1, 0]),
        ("tanh", [20, np.inf, -np.inf], [1, 1, -1]),
        ("erf", [6, np.inf, -np.inf], [1, 1, -1]),
    ]:
        assert compiled(target_name)((name, element), np.array(x, element.numpy)).tolist() == expected, name
