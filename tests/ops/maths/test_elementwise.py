"""Elementwise functions, operators and casts."""

import math
import operator
import pickle

import numpy as np
import pytest
from scipy import special

import minigraph as tf
from support import assert_close, check_gradients, run, run_fed

INF, NAN = np.inf, np.nan
FRACTIONS = np.array([[0.15, 0.4, 0.7], [0.85, 0.55, 0.3]])

UNARY = {
    **{
        name: getattr(np, name)
        for name in ["abs", "negative", "sign", "square", "sqrt", "exp", "expm1", "log", "log1p", "reciprocal"]
    },
    **{
        name: getattr(np, name)
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "ceil", "rint", "round"]
    },
    **{name: getattr(np, "arc" + name[1:]) for name in ["asin", "acos", "atan", "asinh", "atanh"]},
    "rsqrt": lambda x: x**-0.5,
    "sigmoid": special.expit,
    "log_sigmoid": special.log_expit,
    "erf": special.erf,
    "erfc": special.erfc,
    "lgamma": special.gammaln,
    "digamma": special.digamma,
}
BINARY = {
    **{name: getattr(np, name) for name in ["add", "subtract", "multiply", "divide", "maximum", "minimum", "mod"]},
    "pow": np.power,
    "atan2": np.arctan2,
    "squared_difference": lambda x, y: (x - y) ** 2,
    "divide_no_nan": np.divide,
    "multiply_no_nan": np.multiply,
    "xdivy": np.divide,
    "xlogy": special.xlogy,
}


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_values(dtype):
    x, y = FRACTIONS.astype(dtype), np.array([0.25, 1.5, 2.75], dtype)
    unary, binary, acosh = run_fed(
        lambda x, y: (
            {name: getattr(tf.math, name)(x) for name in UNARY},
            {name: getattr(tf.math, name)(x, y) for name in BINARY},
            tf.acosh(y[1:]),
        ),
        x,
        y,
    )
    x, y = x.astype(float), y.astype(float)
    for name, reference in UNARY.items():
        assert unary[name].dtype == dtype
        assert_close(unary[name], reference(x))
    for name, reference in BINARY.items():
        assert_close(binary[name], reference(x, y))
    assert_close(acosh, np.arccosh(y[1:]))


@pytest.mark.parametrize("name", UNARY)
def test_unary_gradients(name):
    check_gradients(lambda x: getattr(tf.math, name)(x), FRACTIONS / 2 + 0.31, order=2, tolerance=1e-5)


@pytest.mark.parametrize("name", BINARY)
def test_binary_gradients(name):
    check_gradients(getattr(tf.math, name), FRACTIONS[:, None] + 0.5, [[0.75], [1.6]], order=2, tolerance=1e-5)


def test_other_gradients():
    check_gradients(
        lambda x: [tf.acosh(x), tf.zeta(np.float64(2.5), x), tf.lbeta(x), tf.add_n([x, x * x]), x**3, x**-0.5],
        FRACTIONS + 1,
        order=2,
    )


def test_gradients_at_kinks_and_zeros():
    def gradients(function, *values):
        inputs = [tf.constant(value) for value in values]
        return tf.gradients(function(*inputs), inputs)

    cases = [
        (gradients(tf.pow, [0.0, -2, 0], [2.0, 2, 0]), [[0, -4, NAN], [0, 0, 0]]),
        (gradients(tf.maximum, [1.0, NAN], [1.0, 1]), [[1, 0], [0, 1]]),
        (gradients(tf.minimum, [1.0], [1.0]), [[1], [0]]),
        (gradients(tf.abs, [0.0, -1]), [[0, -1]]),
        (gradients(tf.math.xlogy, [0.0, 0], [0.0, 2]), [[0, 0], [0, 0]]),
        (gradients(tf.math.xdivy, [0.0, 0], [0.0, 2]), [[0, 0], [0, 0]]),
        (gradients(tf.div_no_nan, [1.0], [0.0]), [[0], [0]]),
        (gradients(tf.sqrt, 0.0), [INF]),
        (gradients(lambda x: (tf.sqrt(x) + tf.rsqrt(x) + tf.reciprocal(x)) * 0, 0.0), [0]),
    ]
    for found, (_, expected) in zip(run([case[0] for case in cases]), cases):
        assert_close(found, expected)
    assert gradients(tf.floor, 1.0) == gradients(tf.to_int32, 1.0) == [None]


def test_special_values():
    x = np.array([-INF, -2, -0.0, 0, 3, INF, NAN], np.float32)
    exponents = (0.5, -0.5, 1, 2, 3, 4, -1, -2, 0, 1.5)
    powers, tests, zeroed = run_fed(
        lambda x: (
            [x**exponent for exponent in exponents],
            [tf.is_nan(x), tf.is_inf(x), tf.is_finite(x)],
            [tf.div_no_nan(x, 0), tf.math.multiply_no_nan(x, 0), tf.math.xlogy(0.0, x), tf.math.xdivy(0.0, x)],
        ),
        x,
    )
    with np.errstate(all="ignore"):
        assert_close(powers, [np.float_power(x, np.full(7, exponent)) for exponent in exponents])
    assert_close(tests, [np.isnan(x), np.isinf(x), np.isfinite(x)])
    assert_close(zeroed, np.zeros((4, 7)))
    assert_close(run(tf.round([0.5, 1.5, -2.5])), [0, 2, -2])


def test_nextafter():
    x = np.array([-INF, -1, 0, 1, INF, NAN], np.float32)
    np.testing.assert_array_equal(run_fed(tf.math.nextafter, x[:, None], x), np.nextafter(x[:, None], x))


def test_integer_division():
    x, y = np.array([[7], [-7], [6], [0]], np.int32), np.array([2, -2, 3], np.int32)
    found = run_fed(lambda x, y: [x // y, tf.div(x, y), x % y, tf.truncatediv(x, y), tf.truncatemod(x, y), x / y], x, y)
    for actual, expected in zip(found, [x // y, x // y, x % y, np.trunc(x / y), np.fmod(x, y), x / y]):
        assert_close(actual, expected)
    assert [(tf.constant(1, dtype) / 2).dtype for dtype in (tf.uint8, tf.int16, tf.int32, tf.int64)] == [
        *[tf.float32] * 2,
        *[tf.float64] * 2,
    ]


@pytest.mark.parametrize(
    ("function", "bad", "message"),
    [
        (tf.floordiv, 0, "Integer division by zero"),
        (tf.mod, 0, "Integer division by zero"),
        (tf.truncatediv, 0, "Integer division by zero"),
        (tf.pow, -1, "negative integer powers"),
    ],
)
def test_integer_errors(function, bad, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        run_fed(function, [4, 5], [1, bad])
    assert run_fed(function, np.zeros(0, int), [bad], static=False).shape == (0,)


def test_comparisons_logic_and_bits():
    x, y = np.array([[-7], [2], [5]], np.int8), np.array([2, 5, 0], np.int8)
    orderings = [operator.lt, operator.le, operator.gt, operator.ge]
    logic = [operator.and_, operator.or_, operator.xor, lambda x, y: ~x]
    bits = ["bitwise_and", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"]

    def everything(library, bitwise, x, y):
        return [
            *(compare(x, y) for compare in [*orderings, library.equal, library.not_equal]),
            *(combine(x > 0, y > 2) for combine in logic),
            *(getattr(bitwise, name)(x, y) for name in bits),
            bitwise.invert(x),
        ]

    for actual, expected in zip(run_fed(lambda x, y: everything(tf, tf.bitwise, x, y), x, y), everything(np, np, x, y)):
        assert_close(actual, expected)
    assert run(tf.raw_ops.PopulationCount(x=x)).tolist() == [[6], [1], [2]]


def test_equality_of_strings_and_of_unfit_shapes():
    words = tf.placeholder(tf.string, [3])
    unfit = tf.raw_ops.NotEqual(x=[1, 2], y=[1, 2, 3], incompatible_shape_error=False)
    same, count, differs = run([tf.equal(words, "a"), tf.count_nonzero(words), unfit], {words: ["a", "", "b"]})
    assert (same.tolist(), count, differs) == ([True, False, False], 2, True)


def test_operator_names():
    x, flag = tf.ones([2, 2]), tf.constant(True)
    made = [x + 1, 1 - x, x * 2, x / 2, x // 2, x % 2, 2**x, x @ x, -x, abs(x), x < 1, flag & flag, flag ^ flag, ~flag]
    assert " ".join(f"{y.op.name}:{y.op.type}" for y in made) == (
        "add:AddV2 sub:Sub mul:Mul truediv:RealDiv floordiv:FloorDiv mod:FloorMod pow:Pow matmul:MatMul Neg:Neg "
        "Abs:Abs Less:Less and:LogicalAnd xor:LogicalAnd LogicalNot:LogicalNot"
    )
    assert [made[0].op.inputs[1].name, made[1].op.inputs[0].name] == ["add/y:0", "sub/x:0"]
    assert pickle.loads(pickle.dumps(tf.tanh)) is tf.tanh


@pytest.mark.parametrize(
    ("error", "build"),
    [
        (TypeError, lambda: tf.constant(1.0) + tf.constant(1)),
        (TypeError, lambda: tf.constant(1) * 1.5),
        (TypeError, lambda: tf.constant(1) / tf.constant(1.0)),
        (TypeError, lambda: tf.exp(1)),
        (TypeError, lambda: tf.accumulate_n([[1.0]], tensor_dtype=tf.int32)),
        (ValueError, lambda: tf.ones([2]) + tf.ones([3])),
        (ValueError, lambda: tf.add_n([])),
        (ValueError, lambda: tf.add_n([[1], [1, 2]])),
        (ValueError, lambda: tf.scalar_mul([1.0], tf.constant(1.0))),
        (ValueError, lambda: tf.bitcast([1, 2, 3], tf.int64)),
    ],
)
def test_errors_while_building(error, build):
    with pytest.raises(error):
        build()


def test_add_n_does_not_broadcast():
    with pytest.raises(tf.errors.InvalidArgumentError, match="same size and shape"):
        run_fed(lambda x, y: tf.add_n([x, y]), [1.0], [1.0, 2.0], static=False)


def test_sums_of_lists():
    x = tf.constant([1.0, 2])
    slices = tf.IndexedSlices(x, tf.constant([0, 0]), tf.constant([2]))
    found = run([tf.add_n([x, slices]), tf.accumulate_n([x, x], [2]), tf.scalar_mul(3, slices).values])
    assert_close(found, [[4, 2], [2, 4], [3, 6]])
    assert_close(run(tf.math.polyval([2.0, 0.0, 1.0], x)), [3, 9])


def test_casts():
    x = np.array([-INF, -3e9, -300.5, -0.9, 0, 200.7, 3e9, INF], np.float32)
    targets = (tf.uint8, tf.int8, tf.int32, tf.uint32, tf.int64, tf.uint64)
    saturated, half, flags = run_fed(
        lambda x: ([tf.saturate_cast(x, t) for t in targets], tf.saturate_cast(x, tf.half), tf.cast(x, tf.bool)), x
    )
    for actual, dtype in zip(saturated, targets):
        assert actual.tolist() == [math.trunc(min(max(each, dtype.min), dtype.max)) for each in x.tolist()]
    assert_close(half, np.clip(x, -65504, 65504))
    assert_close(flags, x != 0)
    narrowed = [tf.saturate_cast([-5, 70000], dtype) for dtype in (tf.uint16, tf.float16, tf.uint64)]
    assert [each.tolist() for each in run(narrowed)] == [[0, 65535], [-5, 65504], [0, 70000]]
    assert run(tf.raw_ops.Cast(x=1.0009, DstT=tf.half, Truncate=True)) == 1
    same = tf.constant(1.0)
    assert tf.dtypes.cast(same, tf.float32) is same
    assert tf.gradients(tf.to_double(same), same)[0].dtype is tf.float32
    with pytest.raises(tf.errors.UnimplementedError, match="Cast string to float is not supported"):
        run(tf.to_float("1"))


def test_bitcast():
    x = np.array([[1.5, -2], [3, 1e10]], np.float32)
    same, narrow, wide = run_fed(lambda x: [tf.bitcast(x, t) for t in (tf.int32, tf.int8, tf.float64)], x)
    assert_close(same, x.view(np.int32))
    assert_close(narrow, x.view(np.int8).reshape(2, 2, 4))
    assert_close(wide, x.view(np.float64)[:, 0])
