import numpy as np
import pytest

from kernels.scalar_harness import BASELINE, NEOVERSE, SKYLAKE, Map, applying, compile_maps, load_maps, runnable_target
from minigraph.ir import scalars as reference
from minigraph_kernels.cpu import scalars
from minigraph_kernels.elements import Element

CONVERTIBLE = sorted(reference.ORDERED)
EXACT_THOUGH_COSTLY = {"sqrt", "div", "rem"}
TARGETS = pytest.mark.parametrize("target_name", ["host", "baseline"])


def without_denormals(x):
    if x.dtype.name not in ("bfloat16", "float32", "float64"):
        return x
    with np.errstate(invalid="ignore"):
        wide = x.astype(np.float64)
    tiny = np.finfo(np.float64 if x.itemsize == 8 else np.float32).tiny
    return np.where(np.abs(wide) < tiny, np.copysign(0, wide), wide).astype(x.dtype)


def edge_values(element):
    if element.is_float:
        sizes = [0, 1e-30, 2.0**-24, 2.0**-25, 3 * 2.0**-25, 6e-5, 0.3, 0.5, 1, 1.5, 2, 2.5, 3, 7, 100.5, 255, 256]
        sizes += [65504, 65519, 65520, 2**31 - 1, 2**31, 2**31 + 0.5, 2**32, 2**63, 1.5 * 2**63, 2**64, 3.4e38, 1e300]
        with np.errstate(over="ignore"):
            return np.array([np.nan, np.inf, -np.inf, *sizes, *(-float(size) for size in sizes)]).astype(element.numpy)
    if element in reference.BITS:
        low, high = element.limits
        numbers = [low, low + 1, -7, -2, -1, 0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, high // 2 + 1, high - 1, high]
        numbers += [2**24 + 1, 2**62 + 2**38 + 1, 2**63 + 2**39 + 1]
        return np.array([number for number in numbers if low <= number <= high], element.numpy)
    return np.array([0, 1, -1, 2**40], np.int64) if element is Element.OBJECT else np.array([0, 1 - 2j], element.numpy)


def random_values(element, seed):
    rng = np.random.default_rng(seed)
    if element is Element.BOOL or element not in reference.ORDERED:
        return rng.choice(edge_values(element), 512)
    noise = np.frombuffer(rng.bytes(256 * element.bytes), element.numpy)
    moderate = rng.normal(0, 3, 256) if element.is_float else rng.integers(-20, 20, 256)
    return without_denormals(np.concatenate([noise, moderate.astype(element.numpy)]))


def samples(sources):
    grids = np.meshgrid(*map(edge_values, sources))
    return [np.concatenate([grids[n].ravel(), random_values(source, n)]) for n, source in enumerate(sources)]


def assert_same(actual, expected, label, tolerance=0.0, signed_zeros=True):
    assert actual.dtype == expected.dtype, label
    if not Element.of(actual.dtype).is_float:
        np.testing.assert_array_equal(actual, expected, err_msg=label)
        return
    with np.errstate(all="ignore"):
        actual, expected = (without_denormals(x).astype(np.float64) for x in (actual, expected))
        np.testing.assert_allclose(actual, expected, rtol=tolerance, err_msg=label)
    if signed_zeros:
        zeros = expected == 0
        np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(expected[zeros]), err_msg=label)


def function_maps(element, lane_counts):
    return {
        (name, lanes): applying(name, element, lanes, entry.arity, entry.is_predicate)
        for name, entry in reference.FUNCTIONS.items()
        if element in entry.elements
        for lanes in lane_counts
    }


def conversion_maps(source, lane_counts):
    def converting(element, lanes):
        return Map([source], element, lanes, lambda f, target, xs: scalars.convert(f, target, source, element, *xs))

    return {(element, lanes): converting(element, lanes) for element in CONVERTIBLE for lanes in lane_counts}


def tolerance_of(name, element):
    if not element.is_float or not reference.FUNCTIONS[name].is_costly or name in EXACT_THOUGH_COSTLY:
        return 0.0
    # One step of a narrow type, where the float32 results fall on either side of a tie.
    return {Element.F16: 2.0**-10, Element.BF16: 2.0**-7, Element.F32: 2.0**-20, Element.F64: 2.0**-49}[element]


def expected_values(name, element, operands):
    if element is Element.OBJECT and name == "select":
        return np.where(*operands)
    with np.errstate(all="ignore"):
        return reference.apply(name, *operands)


@TARGETS
@pytest.mark.parametrize("element", Element)
def test_functions_match_numpy_on_any_lane_count(element, target_name):
    maps = function_maps(element, (1, 8))
    run = load_maps(maps, runnable_target(target_name))
    for name in sorted({name for name, _ in maps}):
        operands = samples(maps[name, 1].sources)
        actual = run((name, 1), *operands)
        tolerance = tolerance_of(name, element)
        assert_same(actual, expected_values(name, element, operands), name, tolerance, name not in ("max", "min"))
        assert_same(run((name, 8), *operands), actual, f"{name} on 8 lanes")


@TARGETS
@pytest.mark.parametrize("source", CONVERTIBLE)
def test_conversions_match_numpy(source, target_name):
    maps = conversion_maps(source, (1, 8))
    run = load_maps(maps, runnable_target(target_name))
    [x] = samples([source])
    for key in maps:
        assert_same(run(key, x), reference.convert(x, key[0]), str(key))


@TARGETS
@pytest.mark.parametrize("element", [Element.F16, Element.BF16])
def test_every_narrow_float_widens_and_every_tie_rounds_to_even(element, target_name):
    maps = {
        "widen": conversion_maps(element, [4])[Element.F32, 4],
        "narrow": conversion_maps(Element.F32, [2])[element, 2],
    }
    run = load_maps(maps, runnable_target(target_name))
    every = np.arange(1 << 16, dtype=np.uint16).view(element.numpy)
    wide = reference.convert(every, Element.F32)
    assert_same(run("widen", every), wide, "widen")
    with np.errstate(all="ignore"):
        ties = wide[:-1] / 2 + wide[1:] / 2
        x = without_denormals(np.concatenate([wide, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)]))
    assert_same(run("narrow", x), reference.convert(x, element), "narrow")


@pytest.mark.parametrize("element", [Element.BOOL, Element.I32, Element.U8, Element.I64, Element.F16, Element.F32])
def test_either_operand_may_be_a_constant(element):
    def with_constant(name, value, position):
        def body(f, target, xs):
            xs.insert(position, scalars.literal(element, value, 4))
            return scalars.apply(f, target, name, element, xs)

        return Map([element], element, 4, body)

    low = element.limits[0]
    values = [0, 2, np.nan] if element.is_float else sorted({low, 0, 1, -1 if low else element.limits[1]})
    names = [
        name for name in ("max", "min", "div", "rem", "pow", "shl") if element in reference.FUNCTIONS[name].elements
    ]
    maps = {(name, value, at): with_constant(name, value, at) for name in names for value in values for at in (0, 1)}
    run = load_maps(maps, runnable_target("host"))
    [x] = samples([element])
    for key in maps:
        name, value, position = key
        with np.errstate(all="ignore"):
            operands = [x + x.dtype.type(0) if element.is_float else x]  # Signalling NaNs become quiet.
        actual = run(key, *operands)
        operands.insert(position, np.full_like(x, value))
        expected = reference.apply(name, *operands)
        assert_same(actual, expected, str(key), tolerance_of(name, element), name not in ("max", "min"))


def test_literals_of_every_type():
    values = dict.fromkeys(Element, 3) | {Element.BOOL: True, Element.U64: 2**64 - 1, Element.I64: -(2**63)}
    values |= {Element.C64: 1.5 - 2j, Element.C128: -0.1 + 3j, Element.F16: 2.0**-24, Element.F64: 0.1}
    maps = {
        element: Map([Element.I8], element, 2, lambda *_, e=element: scalars.literal(e, values[e], 2))
        for element in Element
    }
    run = load_maps(maps, runnable_target("host"))
    for element, value in values.items():
        assert run(element, np.zeros(3, np.int8)).tolist() == [value] * 3


@pytest.mark.parametrize("target", [BASELINE, SKYLAKE, NEOVERSE], ids=lambda target: target.cpu)
def test_no_processor_needs_the_compiler_runtime(target):
    lane_counts = [target.vector_bytes // 4]
    maps = {}
    for element in (Element.BOOL, Element.I8, Element.U64, Element.F16, Element.F64):
        for key, each in (function_maps(element, lane_counts) | conversion_maps(element, lane_counts)).items():
            maps[element, key] = each
    code = compile_maps(maps, target)
    assert b"\0lgamma" in code
    for prefix in (b"__trunc", b"__extend", b"__gnu_", b"__float", b"__fix", b"__udiv", b"__div", b"__mul"):
        assert prefix not in code
