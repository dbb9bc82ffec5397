import ctypes
import itertools
import math
import re
from functools import cache

import numpy as np
import pytest

from kernels.precise_functions import erf, erfc, lgamma
from kernels.scalar_harness import applying, load_maps, runnable_target, ulps
from minigraph.ir import scalars as reference
from minigraph_kernels.cpu import maths
from minigraph_kernels.elements import Element

pytestmark = pytest.mark.parametrize("target_name", ["host", "baseline"])
ELEMENTS = [Element.F32, Element.F64]


EXACT = {
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "tanh": np.tanh,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "erf": erf,
    "erfc": erfc,
    "lgamma": lgamma,
    "logistic": lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x))),
}


@cache
def compiled(target_name, lanes=16):
    maps = {
        (name, element): applying(name, element, lanes, reference.FUNCTIONS[name].arity)
        for name in maths.VECTORISED
        for element in ELEMENTS
    }
    return load_maps(maps, runnable_target(target_name))


def documented_bound(name, element, target_name):
    bounds = re.findall(r"([\d.]+) ulp(?: \(([\d.]+) with fused)?", maths.VECTORISED[name].__doc__)
    bound, fused_bound = bounds[0 if element is Element.F32 else -1]
    return float(fused_bound if fused_bound and runnable_target(target_name).has_fma else bound)


def arguments(element, count, seed=0):
    rng, info = np.random.default_rng(seed), np.finfo(element.numpy)
    underflow, overflow = -math.log(info.tiny), math.log(info.max)
    edges = [0, info.tiny, 2.0**-60, info.eps, 0.5, 1, 2, 3, 4, 6, 9, 20, 1 / info.eps, 2.0**60, info.max]
    edges = np.array([*edges, underflow, overflow, overflow + math.log(2)])
    parts = [
        np.array([np.nan, np.inf, -np.inf, -0.0]),
        np.outer(np.concatenate([edges, -edges]), 1 + float(info.eps) * np.arange(-4, 5)).ravel(),
        np.frombuffer(rng.bytes(count * element.bytes), element.numpy),
        np.exp2(rng.uniform(-30, 33, count)) * rng.choice([-1, 1], count),
        np.floor(np.exp2(rng.uniform(0, 31, count))) * (math.pi / 2),
        np.exp2(rng.uniform(-info.nmant, 0, count)) * rng.choice([-1, 1], count) + rng.integers(-3, 3, count),
        *(rng.uniform(-limit, limit, count) for limit in (1.5, 10, math.sqrt(underflow) + 1, overflow + 3)),
    ]
    return flushed(np.concatenate([part.astype(element.numpy) for part in parts]))


def pairs(element, count):
    """Unrelated operands, operands of like size, and every pair of special values."""
    rng, info = np.random.default_rng(1), np.finfo(element.numpy)
    x = arguments(element, count)
    sizes = [0, info.tiny, 0.5, 1, 2, 3, 2 / info.eps - 1, 2 / info.eps, info.max, np.inf]
    special = np.array([np.nan, *sizes, *(-float(size) for size in sizes)], element.numpy)
    special_x, special_y = np.array(list(itertools.product(special, special))).T
    like_x = flushed(x * rng.uniform(-3, 3, len(x)).astype(element.numpy))
    return np.concatenate([x, x, special_x]), np.concatenate([rng.permutation(x), like_x, special_y])


def flushed(x):
    return np.where(np.abs(x) < np.finfo(x.dtype).tiny, x * 0, x)


def c_lgamma(x):
    scalar, name = (ctypes.c_float, "lgammaf") if x.itemsize == 4 else (ctypes.c_double, "lgamma")
    function = ctypes.CFUNCTYPE(scalar, scalar)((name, ctypes.CDLL(None)))
    return np.array([function(each) for each in x.tolist()], x.dtype)


def wider(element):
    wide = np.float64 if element is Element.F32 else np.longdouble
    if np.finfo(wide).nmant < np.finfo(element.numpy).nmant + 10:
        pytest.skip("There is no type more precise than float64 here.")
    return wide


@cache
def exact_values(name, element):
    x = arguments(element, 500 if name in ("erf", "erfc", "lgamma") else 5000)
    return x, EXACT[name](x.astype(wider(element)))


@pytest.fixture(autouse=True)
def without_float_warnings():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize("name", EXACT)
def test_error_is_within_the_documented_bound(name, element, target_name):
    x, exact = exact_values(name, element)
    actual = compiled(target_name)((name, element), x)
    error = ulps(actual, exact)
    if name == "lgamma":
        error[(x < -2) & (x > -20) & (actual == c_lgamma(x))] = 0
    assert error.max() <= documented_bound(name, element, target_name), x[error.argmax()]


@pytest.mark.parametrize("element", ELEMENTS)
@pytest.mark.parametrize(("name", "exact"), [("atan2", np.arctan2), ("pow", np.power)])
def test_error_of_two_operands_is_within_the_documented_bound(name, exact, element, target_name):
    x, y = pairs(element, 2000)
    wide = wider(element)
    error = ulps(compiled(target_name)((name, element), x, y), exact(x.astype(wide), y.astype(wide)))
    assert error.max() <= documented_bound(name, element, target_name), (x[error.argmax()], y[error.argmax()])


@pytest.mark.parametrize("element", ELEMENTS)
def test_pow_is_within_the_documented_bound_for_results_of_every_size(element, target_name):
    rng, info = np.random.default_rng(0), np.finfo(element.numpy)
    x = np.concatenate([np.exp2(rng.uniform(info.minexp, info.maxexp - 1, 20000)), rng.uniform(0.6, 1.5, 20000)])
    y = rng.uniform(-info.maxexp - 7, info.maxexp + 7, len(x)) / np.log2(x)
    x, y = np.concatenate([x, -x]).astype(element.numpy), np.concatenate([y, np.rint(y)]).astype(element.numpy)
    error = ulps(compiled(target_name)(("pow", element), x, y), np.power(x, y, dtype=wider(element)))
    assert error.max() <= documented_bound("pow", element, target_name)


@pytest.mark.parametrize("element", ELEMENTS)
def test_pow_is_exact_where_a_float_holds_the_result(element, target_name):
    info = np.finfo(element.numpy)
    cases = [(x, y, x**y) for x in range(-99, 100) for y in range(54) if abs(x**y) <= 2 / info.eps]
    cases += [(x * x, 0.5, x) for x in range(1000)] + [(2, y, 2.0**y) for y in range(info.minexp, info.maxexp)]
    cases += [(x, 1, x) for x in arguments(element, 100)]
    x, y, expected = np.array(cases, element.numpy).T
    np.testing.assert_array_equal(compiled(target_name)(("pow", element), x, y), expected)


@pytest.mark.parametrize("element", ELEMENTS)
def test_rem_is_exact(element, target_name):
    rng, info = np.random.default_rng(0), np.finfo(element.numpy)
    x, y = pairs(element, 2000)
    # Beside a multiple of the divisor, and halfway between two, the rounded quotient is least to be trusted.
    multiples = y * (np.floor(np.exp2(rng.uniform(0, info.nmant + 4, len(y)))) / 2).astype(element.numpy)
    x = flushed(np.concatenate([x, multiples, np.nextafter(multiples, 0), np.nextafter(multiples, np.inf)]))
    y = np.tile(y, 4)
    actual, expected = flushed(compiled(target_name)(("rem", element), x, y)), flushed(np.fmod(x, y))
    np.testing.assert_array_equal(actual, expected)
    assert (np.signbit(actual) == np.signbit(x))[~np.isnan(expected)].all()


@pytest.mark.parametrize("element", ELEMENTS)
def test_the_number_of_lanes_changes_no_bit(element, target_name):
    order = np.random.default_rng(0).permutation
    both = order(np.stack(pairs(element, 200), 1)).T
    for name in maths.VECTORISED:
        operands = both[: reference.FUNCTIONS[name].arity]
        one, many = (compiled(target_name, *lanes)((name, element), *operands) for lanes in ([1], []))
        np.testing.assert_array_equal(one, many, name)
        assert (np.signbit(one) == np.signbit(many))[~np.isnan(one)].all(), name


@pytest.mark.parametrize("element", ELEMENTS)
def test_atan2_is_exact_on_the_axes_and_diagonals(element, target_name):
    y, x = np.array([[0, 3, 3, 3, 0, -0.0, -3], [3, 3, 0, -3, -3, -3, 0]], element.numpy)
    expected = (np.array([0, 1, 2, 3, 4, -4, -2]) * (math.pi / 4)).astype(element.numpy)
    np.testing.assert_array_equal(compiled(target_name)(("atan2", element), y, x), expected)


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
        ("erfc", [0, 30, -30], [1, 0, 2]),
        ("lgamma", [1, 2, 0, -1, -1e30], [0, 0, np.inf, np.inf, np.inf]),
        ("cosh", [0], [1]),
        ("acosh", [1], [0]),
        ("atan", [1, np.inf], [math.pi / 4, math.pi / 2]),
        ("asin", [1, -1], [math.pi / 2, -math.pi / 2]),
        ("acos", [1, 0, -1], [0, math.pi / 2, math.pi]),
    ]:
        actual = compiled(target_name)((name, element), np.array(x, element.numpy))
        np.testing.assert_array_equal(actual, np.array(expected, element.numpy), name)
