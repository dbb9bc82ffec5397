"""Arithmetic, comparisons, reductions and products, under TensorFlow's names."""

from minigraph.ops.maths import complex_functions as complex_functions
from minigraph.ops.maths import complex_sums as complex_sums
from minigraph.ops.maths import operators as operators
from minigraph.ops.maths.arithmetic import (
    abs,
    accumulate_n,
    add,
    add_n,
    ceil,
    floor,
    maximum,
    minimum,
    multiply,
    negative,
    pow,
    rint,
    round,
    scalar_mul,
    sign,
    square,
    squared_difference,
    subtract,
)
from minigraph.ops.maths.arithmetic import multiply_no_nan as multiply_no_nan
from minigraph.ops.maths.arithmetic import nextafter as nextafter
from minigraph.ops.maths.arithmetic import polyval as polyval
from minigraph.ops.maths.bessel import bessel_i0 as bessel_i0
from minigraph.ops.maths.bessel import bessel_i0e as bessel_i0e
from minigraph.ops.maths.bessel import bessel_i1 as bessel_i1
from minigraph.ops.maths.bessel import bessel_i1e as bessel_i1e
from minigraph.ops.maths.bits import bitwise_and as bitwise_and
from minigraph.ops.maths.bits import bitwise_or as bitwise_or
from minigraph.ops.maths.bits import bitwise_xor as bitwise_xor
from minigraph.ops.maths.bits import invert as invert
from minigraph.ops.maths.bits import left_shift as left_shift
from minigraph.ops.maths.bits import right_shift as right_shift
from minigraph.ops.maths.broadcasts import broadcast_gradient_args as broadcast_gradient_args
from minigraph.ops.maths.broadcasts import sum_like as sum_like
from minigraph.ops.maths.broadcasts import unbroadcast as unbroadcast
from minigraph.ops.maths.casting import (
    bitcast,
    cast,
    saturate_cast,
    to_bfloat16,
    to_double,
    to_float,
    to_int32,
    to_int64,
)
from minigraph.ops.maths.comparisons import (
    equal,
    greater,
    greater_equal,
    is_finite,
    is_inf,
    is_nan,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    not_equal,
)
from minigraph.ops.maths.complexes import angle, complex, conj, imag, real, to_complex64, to_complex128
from minigraph.ops.maths.division import (
    div,
    div_no_nan,
    divide,
    floor_div,
    floordiv,
    floormod,
    realdiv,
    reciprocal,
    truediv,
    truncatediv,
    truncatemod,
)
from minigraph.ops.maths.division import reciprocal_no_nan as reciprocal_no_nan
from minigraph.ops.maths.division import xdivy as xdivy
from minigraph.ops.maths.einstein import einsum
from minigraph.ops.maths.exponentials import erf, erfc, exp, expm1, log, log1p, log_sigmoid, rsqrt, sigmoid, sqrt, tanh
from minigraph.ops.maths.exponentials import xlogy as xlogy
from minigraph.ops.maths.gamma import digamma, lbeta, lgamma, polygamma, zeta
from minigraph.ops.maths.incomplete import betainc, igamma, igammac
from minigraph.ops.maths.norms import (
    clip_by_average_norm,
    clip_by_global_norm,
    clip_by_norm,
    clip_by_value,
    global_norm,
    norm,
)
from minigraph.ops.maths.norms import l2_normalize as l2_normalize
from minigraph.ops.maths.norms import normalize as normalize
from minigraph.ops.maths.products import cross, matmul, tensordot, trace
from minigraph.ops.maths.products import matvec as matvec
from minigraph.ops.maths.reductions import arg_max, arg_min
from minigraph.ops.maths.scans import cumprod, cumsum
from minigraph.ops.maths.scans import cumulative_logsumexp as cumulative_logsumexp
from minigraph.ops.maths.segments import (
    bincount,
    segment_max,
    segment_mean,
    segment_min,
    segment_prod,
    segment_sum,
    sparse_segment_mean,
    sparse_segment_sqrt_n,
    sparse_segment_sum,
    unsorted_segment_max,
    unsorted_segment_mean,
    unsorted_segment_min,
    unsorted_segment_prod,
    unsorted_segment_sqrt_n,
    unsorted_segment_sum,
)
from minigraph.ops.maths.sequences import linspace, range
from minigraph.ops.maths.statistics import (
    argmax,
    argmin,
    count_nonzero,
    is_non_decreasing,
    is_strictly_increasing,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from minigraph.ops.maths.statistics import reduce_euclidean_norm as reduce_euclidean_norm
from minigraph.ops.maths.statistics import reduce_std as reduce_std
from minigraph.ops.maths.statistics import reduce_variance as reduce_variance
from minigraph.ops.maths.trigonometry import acos, acosh, asin, asinh, atan, atan2, atanh, cos, cosh, sin, sinh, tan

divide_no_nan = div_no_nan
lin_space = linspace
mod = floormod

__all__ = [
    "abs",
    "accumulate_n",
    "acos",
    "acosh",
    "add",
    "add_n",
    "angle",
    "arg_max",
    "arg_min",
    "argmax",
    "argmin",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "betainc",
    "bincount",
    "bitcast",
    "cast",
    "ceil",
    "clip_by_average_norm",
    "clip_by_global_norm",
    "clip_by_norm",
    "clip_by_value",
    "complex",
    "conj",
    "cos",
    "cosh",
    "count_nonzero",
    "cross",
    "cumprod",
    "cumsum",
    "digamma",
    "div",
    "div_no_nan",
    "divide",
    "einsum",
    "equal",
    "erf",
    "erfc",
    "exp",
    "expm1",
    "floor",
    "floor_div",
    "floordiv",
    "floormod",
    "global_norm",
    "greater",
    "greater_equal",
    "igamma",
    "igammac",
    "imag",
    "is_finite",
    "is_inf",
    "is_nan",
    "is_non_decreasing",
    "is_strictly_increasing",
    "lbeta",
    "less",
    "less_equal",
    "lgamma",
    "lin_space",
    "linspace",
    "log",
    "log1p",
    "log_sigmoid",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "matmul",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "negative",
    "norm",
    "not_equal",
    "polygamma",
    "pow",
    "range",
    "real",
    "realdiv",
    "reciprocal",
    "reduce_all",
    "reduce_any",
    "reduce_logsumexp",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "rint",
    "round",
    "rsqrt",
    "saturate_cast",
    "scalar_mul",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_prod",
    "segment_sum",
    "sigmoid",
    "sign",
    "sin",
    "sinh",
    "sparse_segment_mean",
    "sparse_segment_sqrt_n",
    "sparse_segment_sum",
    "sqrt",
    "square",
    "squared_difference",
    "subtract",
    "tan",
    "tanh",
    "tensordot",
    "to_bfloat16",
    "to_complex64",
    "to_complex128",
    "to_double",
    "to_float",
    "to_int32",
    "to_int64",
    "trace",
    "truediv",
    "truncatediv",
    "truncatemod",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_sqrt_n",
    "unsorted_segment_sum",
    "zeta",
]
