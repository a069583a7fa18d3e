"""Logarithms and powers of vectors, by polynomials. The C library's take one value at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from compute.kernels import simd
from compute.kernels.compiling import helper

_LOG2_E = 1 / np.log(2)
_LN2_HEAD = 355 / 512  # so short that its product with an exponent is exact
_LN2_TAIL = np.log(2) - _LN2_HEAD
_VANISHING = -110.0  # its exponential rounds to 0
_HEADROOM = 64  # keeps a power of two among the normal numbers
_WITHOUT_HEADROOM = 2.0**-_HEADROOM


def _fitted(function: Callable[[Any], Any], degree: int, low: float, high: float) -> Any:
    """The coefficients, from the constant up, of a polynomial that is close to a function in a range."""
    return Chebyshev.interpolate(function, degree, [low, high]).convert(kind=Polynomial).coef


# log₂((1 + t) / (1 − t)) / t as a polynomial in t², and (2ˣ − 1) / x as one in x. Both are good to 2e-7.
_LOG_1, _LOG_3, _LOG_5 = _fitted(lambda tt: 2 * _LOG2_E * np.arctanh(tt**0.5) / tt**0.5, 2, 0, 0.03)
_EXP_1, _EXP_2, _EXP_3, _EXP_4, _EXP_5 = _fitted(lambda x: np.expm1(x / _LOG2_E) / x, 4, -0.5, 0.501)


@helper
def _small_power_of_two(x: Any) -> Any:
    """For x from −½ to ½."""
    return 1 + x * (_EXP_1 + x * (_EXP_2 + x * (_EXP_3 + x * (_EXP_4 + x * _EXP_5))))


@helper
def power(bases: Any, exponent: float) -> Any:
    """For bases and results that are positive, normal numbers."""
    mantissa = simd.mantissa(bases)
    t = (mantissa - 1) / (mantissa + 1)
    tt = t * t
    logarithm = (simd.nearest_exponent(bases) + t * (_LOG_1 + tt * (_LOG_3 + tt * _LOG_5))) * exponent
    whole = simd.rounded(logarithm)
    return simd.times_power_of_two(_small_power_of_two(logarithm - whole), whole)


@helper
def exponential(values: Any) -> Any:
    """For values up to 0, and NaN."""
    whole = simd.rounded(simd.greater(_VANISHING, values) * _LOG2_E)
    rest = simd.greater(values, _VANISHING) - whole * _LN2_HEAD - whole * _LN2_TAIL
    scale = simd.times_power_of_two(1, whole + _HEADROOM)
    return _small_power_of_two(rest * _LOG2_E) * scale * _WITHOUT_HEADROOM
