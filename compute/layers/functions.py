"""Mathematics that several layers share."""

from math import pi, prod, sqrt
from typing import Any

from compute.arrays import Array
from compute.cancellation import FORMULA_STEPS, check_cancelled, map_lines_in_pieces

# Abramowitz and Stegun, formula 7.1.26, which is within 1.5e-7. NumPy has no erf.
_ERF_SCALE = 0.3275911
_ERF_SERIES = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)
_SHORT_AXIS = 32  # NumPy is slow along a last axis shorter than this, such as a detector's classes


def sigmoid(xp: Any, values: Array) -> Array:
    return 1 / (1 + xp.exp(-values))


def softplus(xp: Any, values: Array) -> Array:
    """log(1 + eˣ), without overflow."""
    return xp.maximum(values, 0) + xp.log1p(xp.exp(-xp.abs(values)))


def erf(xp: Any, values: Array) -> Array:
    t = 1 / (1 + _ERF_SCALE * xp.abs(values))
    series = 0
    for coefficient in _ERF_SERIES:
        series = (series + coefficient) * t
    return xp.sign(values) * (1 - series * xp.exp(-values * values))


def gelu(xp: Any, values: Array) -> Array:
    return values / 2 * (1 + erf(xp, values / sqrt(2)))


def tanh_gelu(xp: Any, values: Array) -> Array:
    """BERT's approximation of GELU."""
    return values / 2 * (1 + xp.tanh(sqrt(2 / pi) * (values + 0.044715 * values * values * values)))


def softmax(xp: Any, scores: Array) -> Array:
    """The softmax along axis 1 of a tensor of items × classes × positions."""

    def probabilities(values: Array) -> Array:
        items, classes, positions = values.shape
        if positions == 1 and classes < _SHORT_AXIS < items:
            return probabilities(xp.ascontiguousarray(values.transpose(2, 1, 0))).transpose(2, 1, 0)
        shifted = values - values.max(1, keepdims=True)
        check_cancelled()
        powers = xp.exp(shifted)
        check_cancelled()
        return powers / powers.sum(1, keepdims=True)

    return map_lines_in_pieces(xp, probabilities, scores, FORMULA_STEPS)


def align_to_axis(values: Array, axes: int, axis: int = 1) -> Array:
    """Reshape values to broadcast against a tensor of `axes` axes, starting at `axis`."""
    return values.reshape(values.shape + (1,) * (axes - axis % axes - values.ndim)) if values.ndim else values


def fold_around_axis(values: Array, axis: int) -> Array:
    """Reshape to three axes: the product of those before `axis`, `axis` itself, and those after it."""
    return values.reshape(prod(values.shape[:axis]), values.shape[axis], prod(values.shape[axis:][1:]))
