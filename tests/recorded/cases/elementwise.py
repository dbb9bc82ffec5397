"""Elementwise maths, comparisons, casts and `bitwise`."""

# ruff: noqa: E501

import numpy as np

NAMES = {
    "m": lambda b: b.tf.math,
    "bw": lambda b: b.tf.bitwise,
    "edges": lambda b: lambda: b.given([np.nan, -np.inf, -30, -1, -0.0, 0, 0.5, 1, 2, np.inf]),
    "halves": lambda b: lambda dtype="float32": b.fed([-2.5, -1.5, -0.7, -0.5, 0, 0.5, 1.5, 2.5, 3.2], dtype),
    "column": lambda b: lambda values, dtype="float32": b.fed(np.array(values)[:, None], dtype),
    "signs": lambda b: lambda dtype: (b.fed([[-7], [-6], [0], [1], [7]], dtype), b.fed([-3, -1, 2, 7], dtype)),
    "specials": lambda b: lambda: (b.given([[-np.inf], [-2], [0], [1], [np.inf]]), b.given([-np.inf, -1, 0, 0.5, 2])),
}

EXPRESSIONS = """
    [f(x(2, 3) * 2) for f in (tf.abs, tf.negative, tf.sign, tf.square, tf.exp, tf.expm1, tf.sigmoid, tf.log_sigmoid)]
    [f(x(2, 3)) for f in (tf.sin, tf.cos, tf.tan, tf.asin, tf.acos, tf.atan, tf.sinh, tf.cosh, tf.tanh, tf.asinh)]
    [f(p(2, 3)) for f in (tf.log, tf.log1p, tf.sqrt, tf.rsqrt, tf.reciprocal, tf.atanh)], tf.acosh(p(3) + 1)
    [f(x(5) * 3) for f in (tf.erf, tf.erfc, m.bessel_i0, m.bessel_i0e, m.bessel_i1, m.bessel_i1e)]
    [f(p(3, dtype="float64")) for f in (tf.exp, tf.log, tf.tanh, tf.erf, tf.rsqrt, tf.sigmoid, tf.lgamma, tf.digamma)]
    in full [f(edges()) for f in (tf.abs, tf.negative, tf.square, tf.reciprocal)]
    in full [f(each) for f in (tf.sqrt, tf.rsqrt) for each in (given([nan, -inf, -1, 0, 0.5, inf]), given([-0.0]))]
    in full [f(edges()) for f in (tf.exp, tf.expm1, tf.log, tf.log1p, tf.sigmoid, tf.log_sigmoid, tf.tanh)]
    in full [f(edges()) for f in (tf.sin, tf.cos, tf.tan, tf.asin, tf.acos, tf.atan, tf.asinh, tf.acosh, tf.atanh)]
    in full no gradient [f(edges()) for f in (tf.sinh, tf.cosh, tf.erf, tf.erfc, tf.lgamma, tf.digamma)]
    in full [f(edges()) for f in (tf.sign, m.reciprocal_no_nan, tf.is_nan, tf.is_inf, tf.is_finite)]
    in full [f(given([-20, -8, 0, 8.5, 100])) for f in (m.bessel_i0e, m.bessel_i1e)]
    in full no gradient [f(given([1e-10, -1e-6])) * 1e10 for f in (tf.expm1, tf.log1p, tf.tanh, tf.sinh, tf.asinh)]
    in full no gradient tf.erfc(given([4])) * 1e8, tf.log_sigmoid(given([20, -200])) * 1e9, tf.asinh(given([-1e30]))
    in full [f(halves()) for f in (tf.floor, tf.ceil, tf.rint, tf.round)], tf.round(halves("float64"))
    in full [f(fed([-3, 0, 2], t)) for f in (tf.abs, tf.negative, tf.sign, tf.square, tf.round) for t in ("int32", "int64")]
    in full [f(given([-2.5, -0.3, 0.1, 1, 7.5, 40])) for f in (tf.lgamma, tf.digamma)]
    tf.lbeta(p(2, 3) * 3), tf.lbeta(p(1)), tf.polygamma([[0.0], [1], [3]], p(4) + 1), tf.zeta([[1.5], [4]], p(3) + 1)
    in full no gradient tf.zeta(given([1, 0.5, 2, 2, 2.5]), given([1, 1, 0, -1.5, -1.5])), tf.lbeta(x(2, 0))
    tf.igamma(p(2, 1) * 5, p(3) * 6), tf.igammac(p(2, 1) * 5, p(3) * 6), tf.betainc([0.5, 2, 9], [3, 0.5, 7], p(3))
    in full no gradient [f(column([0.5, 30]), given([-1, 0, 1e-3, 29, 200])) for f in (tf.igamma, tf.igammac)]
    in full no gradient tf.betainc(given([1, 2, 0, 2, 50]), 3.0, given([0, 1, 0.5, 1.5, 0.9]))
    [f(x(2, 1, 3), x(4, 1)) for f in (tf.add, tf.subtract, tf.multiply, tf.squared_difference)], tf.atan2(x(2, 3), x(2, 3))
    [f(x(2, 3), p(3) + 0.5) for f in (tf.div, tf.divide, tf.truediv, tf.realdiv, tf.div_no_nan, m.xdivy, m.xlogy)]
    in full [f(column([-1, 0, 2]), given([-1, 0, 2])) for f in (tf.maximum, tf.minimum, tf.pow)], tf.atan2(given([0, 0, 0, -1]), given([-1, 0, 2, 0]))
    in full [f(column([0, 2]), given([-1, 0, 2])) for f in (m.divide_no_nan, m.multiply_no_nan, m.xdivy, m.xlogy)]
    in full no gradient [f(*specials()) for f in (tf.div_no_nan, m.xdivy, m.xlogy, tf.pow, tf.atan2, tf.divide)]
    in full no gradient m.multiply_no_nan(given([inf, nan, 0, 0, 2]), given([0, 0, inf, nan, 3]))
    in full no gradient [f(*specials()) for f in (tf.floordiv, tf.floormod, tf.truncatemod)]
    in full [f(*signs("int32")) for f in (tf.div, tf.floordiv, tf.floor_div, tf.truncatediv, tf.mod, tf.truncatemod)]
    in full [f(*signs("int64")) for f in (tf.divide, tf.truediv, tf.floormod, tf.maximum, tf.squared_difference)]
    in full [f(*signs("float32")) for f in (tf.floordiv, tf.floor_div, tf.floormod)], tf.truediv(*signs("int16"))
    in full no gradient tf.truncatemod(*signs("float64")), tf.floordiv(given([1, 6]), 0.1), tf.mod(given([1, 6]), 0.1)
    in full fed([2**31 - 1]) + 1, fed([200], "uint8") * 2, fed([-128], "int8") - 1, fed([2**62 + 1], "int64") // 3
    bad tf.floordiv(fed([1]), fed([0]))
    bad tf.mod(fed([1]), fed([0]))
    bad tf.add(x(2), fed([1, 2]))
    bad tf.add(x(2, 3), x(2, 4))
    bad tf.add(x(2), x(3))
    bad tf.sqrt(fed([4]))
    tf.pow(p(2, 3), x(3) * 3), x(4) ** 2, x(4) ** 3, 2 ** x(3), p(3) ** -0.5, p(3) ** 0
    in full tf.pow(column([-2, 0, 3], "int32"), fed([0, 1, 5])), tf.pow(fed([3], "int64"), 39)
    bad tf.pow(fed([2]), fed([-1]))
    1 + x(2), 1 - x(2), 2 * x(2), 1 / p(2), 3 // p(2), 3 % p(2), -x(2), abs(x(2)), x(2, 3) @ x(3, 2), fed([-7]) / 2
    [f(*signs("int32")) for f in (tf.equal, tf.not_equal, tf.less, tf.less_equal, tf.greater, tf.greater_equal)]
    [f(edges(), column([nan, 0])) for f in (tf.equal, tf.not_equal, tf.less, tf.less_equal, tf.greater_equal)]
    [f(column([0, 1], "bool"), [False, True]) for f in (tf.logical_and, tf.logical_or, tf.logical_xor, tf.equal)]
    tf.logical_not(x(5) > 0), ~(x(5) >= 0), (x(5) < 0) & (x(5) <= 0), (x(5) > 0) | False, (x(5) > 0) ^ True
    in full no gradient (m.nextafter(given([1, 1, -1, 1]), given([2, 0, 0, 1])) - [1, 1, -1, 1]) * 2.0**24
    m.nextafter(x(2, 3), x(3)), tf.scalar_mul(2.5, x(2, 3)), m.polyval([x(3), 2.0, x(2, 1)], x(3)), m.polyval([], x(2))
    tf.add_n([x(2, 3), x(2, 3), x(2, 3)]), tf.add_n([fed([1, -2])]), tf.accumulate_n([x(2), x(2)], [2], tf.float32)
    bad tf.add_n([x(2), x(1)])
    in full [tf.cast(halves(), t) for t in (tf.int8, tf.int32, tf.int64, tf.bool, tf.float16, tf.float64)]
    in full [tf.cast(fed([-300, -1, 0, 257, 2**24 + 1]), t) for t in (tf.uint8, tf.int8, tf.uint16, tf.bool)]
    in full [f(halves("float64")) for f in (tf.to_float, tf.to_int32, tf.to_int64)], tf.to_double(fed([1, 0], "bool"))
    in full no gradient tf.to_float(tf.to_bfloat16(given([1.00390625, 1.005, 1.01171875, -3.14159, inf])))
    in full no gradient tf.cast(given([1.00048828125, 1.00146484375, 65519, 65520, nan]), tf.float16)
    in full [tf.saturate_cast(given([-1e5, -1.5, 3.7, 300]), t) for t in (tf.uint8, tf.int8, tf.int16, tf.float64)]
    in full tf.saturate_cast(fed([-2**40, 5, 2**40], "int64"), tf.int32), tf.saturate_cast(fed([-9, 300]), tf.uint8)
    in full no gradient tf.bitcast(given([1, -2]), tf.int32), tf.bitcast(fed([258, -1]), tf.uint8)
    in full tf.bitcast(fed([[1, -2]]), tf.int64), tf.bitcast(fed([-1], "int8"), tf.uint8)
    in full [f(*signs(t)) for f in (bw.bitwise_and, bw.bitwise_or, bw.bitwise_xor) for t in ("int8", "int64")]
    in full [bw.invert(fed([0, 5, 127], t)) for t in ("int8", "uint8", "int32", "uint16", "uint32", "uint64")]
    in full [f(column([-77, 1, 99], t), [0, 3, 7]) for f in (bw.left_shift, bw.right_shift) for t in ("int8", "int64")]
    in full [f(column([-77, 99], "int32"), [-1, 31, 32, 70]) for f in (bw.left_shift, bw.right_shift)]
    in full [f(column([200, 3], "uint8"), [1, 7, 9]) for f in (bw.left_shift, bw.right_shift)]
    bad bw.bitwise_and(x(2), x(2))
    in full tf.clip_by_value(given([-2, -1, 0, 1, 2]), given(-1), given(1)), tf.clip_by_value(fed([-5, 0, 5]), -1, 2)
    tf.clip_by_value(x(4, 3), -p(3), p(4, 1)), tf.clip_by_value(x(9), 0.3, -0.3)
    tf.clip_by_norm(x(2, 3), p()), tf.clip_by_norm(x(2, 3), 9.0), tf.clip_by_norm(x(4, 3), 0.9, [1])
    in full tf.clip_by_norm(given([[0, 0], [3, 4]]), 5.0, 1), tf.clip_by_norm(given([0, 0]), 1.0)
    tf.clip_by_average_norm(x(2, 3), 0.1), tf.clip_by_average_norm(x(2, 3), 2.0), tf.global_norm([x(2), None, x(2, 2)])
    tf.clip_by_global_norm([x(2, 3), x(4)], 0.5), tf.clip_by_global_norm([x(2)], 9.0), tf.clip_by_global_norm([x(2)], 1, p() + 1)
    tf.clip_by_global_norm([None, tf.IndexedSlices(x(2, 3), tf.constant([1, 1]))], 0.5)[0][1].values
    in full no gradient [tf.clip_by_global_norm([given([v, 0]), given([w])], 1.0) for v, w in ((0, 0), (inf, 1), (nan, 1))]
    in full no gradient [tf.clip_by_global_norm([given(v)], limit) for v, limit in (([3, 4], -1.0), ([3, 4], 0.0), ([0, 0], 0.0))]
    in full [tf.where([False, True], f(given([0, 1])), [0.0, 0]) for f in (tf.sqrt, tf.rsqrt, tf.log, tf.reciprocal)]
    tf.check_numerics(x(3), "m"), tf.verify_tensor_all_finite(x(3), "m")
    bad tf.check_numerics(given([1, inf]), "m")
    [f(fed(v)) for f in (tf.is_non_decreasing, tf.is_strictly_increasing) for v in ([1, 1, 2], [[1, 2], [3, 4]], [2, 1], [])]
"""
