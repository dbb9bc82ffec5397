"""The error functions, and the logarithm of the gamma function."""

from __future__ import annotations

import math

from minigraph_kernels.cpu import maths_coefficients as fits
from minigraph_kernels.cpu.maths_exponential import exp_of_negative
from minigraph_kernels.cpu.maths_floats import exact_product, log_2_pieces, mantissa_bits, nearest_whole
from minigraph_kernels.cpu.maths_logarithmic import log, log_or_special, log_terms
from minigraph_kernels.cpu.maths_values import Value, patch, patch_with_libm

_STIRLING_CONSTANT = 0.4189385332046727417803297364
"""(log(2 * pi) - 1) / 2"""


def erf(x: Value) -> Value:
    """Within 1.7 ulp."""
    excess = (x * x).polynomial(x.by_width(fits.ERF_32, fits.ERF_64))
    # On its own, the product of a tiny x and the excess would be flushed to zero.
    near = x.mul_add(excess, x) if x.target.has_fma else x * (excess + 1)
    size = abs(x)
    log_erfc = (size.at_most(x.by_width(4, 6)) - 1).polynomial(x.by_width(fits.LOG_ERFC_32, fits.LOG_ERFC_64))
    return (size < 1).choose(near, (1 - exp_of_negative(log_erfc)).intrinsic("copysign", x))


def erfc(x: Value) -> Value:
    """Within 4.5 ulp."""
    size = abs(x).at_most(x.by_width(9.35, 26.6))
    t = size / (size + 3)
    scaled = t.mul_add((t - 0.5).polynomial(x.by_width(fits.ERFC_32, fits.ERFC_64)), 0.5)
    # The exponential would magnify the rounding of the square hundreds of times.
    tail = scaled / (size + 0.5) * exp_of_negative(*exact_product(size, -size))
    return (x < 0).choose(2 - tail, tail)


def _lgamma_of_size(x: Value) -> Value:
    is_small, is_large = x < 0.5, x > 3
    n, rest_of_log = log_terms(x)
    exact_log = n * log_2_pieces(x)[0]
    # A small x takes one step up: lgamma(x) = lgamma(x + 1) - log(x). The two ranges share a division.
    below, above = x - is_small.choose(x.constant(0.25), 1.25), x + is_small.choose(x.constant(2.25), 1.25)
    ratio = is_large.choose(1, below) / is_large.choose(x, above)
    # With its zeros as factors, the result keeps its precision beside them.
    zeros = (x - 1) * is_small.choose(x, x - 2)
    step = is_small.choose(-log_or_special(x, exact_log + rest_of_log), 0)
    near = zeros.mul_add(ratio.polynomial(x.by_width(fits.LGAMMA_32, fits.LGAMMA_64)), step)

    series = (ratio * ratio).polynomial(x.by_width(fits.STIRLING_32, fits.STIRLING_64))
    far = (x - 0.5).mul_add((exact_log - 1) + rest_of_log, ratio.mul_add(series, _STIRLING_CONSTANT))
    return is_large.choose(far, near)


def _lgamma_of_negative(x: Value, of_size: Value) -> Value:
    """By reflection: gamma(x) * gamma(-x) = -pi / (x * sin(pi * x))."""
    size = abs(x).at_most(2.0 ** mantissa_bits(x))
    r = abs(size - nearest_whole(size))
    sine_over_pi = r.odd_polynomial(r * r, x.by_width(fits.SINC_32, fits.SINC_64))
    reflected = r.equals(0).choose(math.inf, -log(size * sine_over_pi) - of_size)
    # The product in the logarithm underflows for a tiny x, whose sign makes no difference.
    result = (size < 2.0**-60).choose(of_size, reflected)
    cancels = (x < -2) & (abs(result) < of_size.at_least(1))
    return patch_with_libm(result, cancels, "lgamma", x)


def lgamma(x: Value) -> Value:
    """Within 4 ulp. Arguments near its zeros below -2 go to the C library, and have its error."""
    of_size = _lgamma_of_size(abs(x))
    return patch(of_size, x < 0, lambda: _lgamma_of_negative(x, of_size))
