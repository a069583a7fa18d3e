"""Pieces of graph that several exporters share."""

from collections.abc import Sequence
from math import prod

from compute.arrays import HostArray
from compute.export.context import extra_tolerance
from compute.export.graph import Operand, Value

_TOLERANCE_PER_VALUE = 1e-9


def softplus(values: Value) -> Value:
    """log(1 + eˣ). Some runtimes overflow on the plain operator, so it is given no positive value."""
    return values.apply("Relu") + values.apply("Abs").apply("Neg").apply("Softplus")


def softmax(values: Value, axis: int, operator: str = "Softmax") -> Value:
    axis %= values.ndim
    # Before opset 13 the operator takes all the axes from `axis` on as one.
    if values.graph.opset >= 13 or prod(values.shape[axis + 1 :]) == 1:
        return values.apply(operator, axis=axis)
    last = values.ndim - 1
    return values.swap_axes(axis, last).apply(operator, axis=last).swap_axes(axis, last)


def standardized(values: Value, axes: Sequence[int], epsilon: float) -> Value:
    """With mean 0 and variance 1 over these axes. `epsilon` is added to the variance."""
    centred = values - values.reduce("ReduceMean", axes)
    return centred / ((centred * centred).reduce("ReduceMean", axes) + epsilon).apply("Sqrt")


def where(condition: Value, chosen: Operand, otherwise: Operand) -> Value:
    return condition.apply("Where", chosen, otherwise)


def align_to_axis(operand: Value, axes: int, axis: int = 1) -> Value:
    """Reshape an operand to broadcast against a tensor of `axes` axes, starting at `axis`."""
    if not operand.ndim:
        return operand
    before = axis % axes
    return operand.reshape(*[1] * before, *operand.shape, *[1] * (axes - before - operand.ndim))


def per_channel(operand: Value, axes: int) -> Value:
    """One value, or one for each channel, to broadcast against a tensor of `axes` axes."""
    return operand.reshape(-1, *[1] * (axes - 2))


def with_axes(values: Value, axes: int) -> Value:
    """With last axes of size 1 added, up to this many."""
    return values.reshape(*values.shape, *[1] * (axes - values.ndim))


def linear(rows: Value, matrix: Value, bias: Value | None = None) -> Value:
    """`rows · matrixᵀ + bias`, along the last axis."""
    if rows.ndim == 2:
        return rows.apply("Gemm", matrix, bias, transB=1)
    product = rows.apply("MatMul", matrix.transpose(1, 0))
    return product if bias is None else product + bias


@extra_tolerance("Reduction", "L2Norm", "Normalization1")
def rounding_of_long_sums(bottoms: Sequence[HostArray]) -> float:
    """onnxruntime adds squares one by one in float32, and so loses digits over millions of them."""
    return _TOLERANCE_PER_VALUE * bottoms[0].size
