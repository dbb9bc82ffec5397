"""Special functions that are accurate in whatever precision their argument has, which SciPy's are not."""

import decimal
from decimal import Decimal

import numpy as np

PI = Decimal("3.141592653589793238462643383279502884197")
BERNOULLI = [(1, 6), (-1, 30), (1, 42), (-1, 30), (5, 66), (-691, 2730), (7, 6), (-3617, 510)]


def erf(x):
    """Sums a series of positive terms, to be accurate in whatever precision `x` has."""
    x = np.clip(x, -7, 7)
    term, total = x, x
    for n in range(1, 160):
        term = term * (2 * x * x) / (2 * n + 1)
        total = total + term
    return total * np.exp(-x * x) / np.sqrt(np.arctan(x.dtype.type(1)))


def erfc(x):
    """By a continued fraction, from 1 on."""
    far = np.clip(x, 1, 30)
    fraction = far
    for n in range(600, 0, -1):
        fraction = far + n / 2 / fraction
    # The square of the short part is exact.
    short = far.astype(np.float32).astype(x.dtype)
    gaussian = np.exp(-short * short) * np.exp((short - far) * (short + far))
    return np.where(x < 1, 1 - erf(x), gaussian / fraction / np.sqrt(4 * np.arctan(x.dtype.type(1))))


def _decimal_lgamma(x):
    """Steps up to where Stirling's series has 34 decimals."""
    product = Decimal(1)
    while x < 100:
        product, x = product * x, x + 1
    series = sum(Decimal(p) / (q * 2 * k * (2 * k - 1)) / x ** (2 * k - 1) for k, (p, q) in enumerate(BERNOULLI, 1))
    return (x - Decimal("0.5")) * x.ln() - x + series + ((2 * PI).sqrt() / abs(product)).ln()


def _lgamma(x):
    if np.isnan(x):
        return x
    if np.isinf(x) or (x <= 0 and x == np.rint(x)):
        return np.inf
    if x < -50:
        pi = type(x)(str(PI))
        return np.log(pi / abs(x * np.sin(pi * (x - np.rint(x))))) - _lgamma(-x)
    return 0 if x in (1, 2) else type(x)(str(_decimal_lgamma(Decimal(float(x)))))


def lgamma(x):
    """Of numbers that a float64 can hold."""
    with decimal.localcontext(decimal.Context(prec=40)):
        return np.array([_lgamma(each) for each in x], x.dtype)
