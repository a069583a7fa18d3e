"""Functions of each value by itself, and Softmax and Dropout."""

from collections.abc import Callable
from math import log, pi, sqrt
from typing import Any

import numpy as np

from compute.arrays import Array
from compute.layers.functions import around, erf, sigmoid, softmax, softplus
from compute.pieces import FORMULA_STEPS, mapped_lines
from compute.seeds import generator
from compute.step import Step, forward, value_by_value
from params.schema.declarations.activation import (
    ClipParameter,
    DropoutParameter,
    ELUParameter,
    ExpParameter,
    LogParameter,
    PowerParameter,
    ReLU6Parameter,
    ReLUParameter,
    SoftmaxAlgorithm,
    SoftmaxParameter,
    SwishParameter,
    ThresholdParameter,
)
from params.schema.declarations.mycaffe.activation import (
    GeluParameter,
    ScalarOp,
    ScalarParameter,
)

_LEAK_STEPS = 8
# The types that have no settings which change their result.
_CURVES: dict[str, Callable[[Any, Array], Array]] = {
    "Sigmoid": sigmoid,
    "TanH": lambda xp, x: xp.tanh(x),
    "AbsVal": lambda xp, x: xp.abs(x),
    "BNLL": softplus,
    "SoftPlus": softplus,
    "SiLU": lambda xp, x: x * sigmoid(xp, x),
    "Mish": lambda xp, x: x * xp.tanh(softplus(xp, x)),
    "Serf": lambda xp, x: x * erf(xp, softplus(xp, x)),
    "LeCun": lambda xp, x: 1.7159 * xp.tanh(2 / 3 * x),
}


@forward(*_CURVES)
@value_by_value
def curve(step: Step) -> list[Array]:
    return [_CURVES[step.layer.type_name](step.xp, step.bottom)]


def _leaky(step: Step, slope: Array) -> Array:
    """`slope` is one number, or a column with one for each channel."""

    def leak(values: Array) -> Array:
        return step.xp.where(values < 0, values * slope, values)

    lines = around(step.bottom, 1) if step.bottom.ndim > 1 else step.bottom.reshape(-1, 1, 1)
    return mapped_lines(step.xp, leak, lines, _LEAK_STEPS)


def _rectified(step: Step, slope: float) -> Array:
    return _leaky(step, slope) if slope else step.device.kernels.rectified(step.bottom)


@forward("ReLU")
def relu(step: Step) -> list[Array]:
    return [_rectified(step, step.settings(ReLUParameter).negative_slope)]


@forward("ReLU6")
def relu6(step: Step) -> list[Array]:
    return [step.xp.minimum(_rectified(step, step.settings(ReLU6Parameter).negative_slope), 6)]


@forward("PReLU")
def parametric_relu(step: Step) -> list[Array]:
    return [_leaky(step, step.weights[0].reshape(-1, 1))]


@forward("ELU")
@value_by_value
def elu(step: Step) -> list[Array]:
    xp, alpha = step.xp, step.settings(ELUParameter).alpha
    return [xp.maximum(step.bottom, 0) + alpha * xp.expm1(xp.minimum(step.bottom, 0))]


@forward("Swish")
@value_by_value
def swish(step: Step) -> list[Array]:
    return [step.bottom * sigmoid(step.xp, step.settings(SwishParameter).beta * step.bottom)]


@forward("GELU")
@value_by_value
def gelu(step: Step) -> list[Array]:
    xp, x = step.xp, step.bottom
    if step.settings(GeluParameter).enable_bert_version:
        return [x / 2 * (1 + xp.tanh(sqrt(2 / pi) * (x + 0.044715 * x * x * x)))]
    return [x / 2 * (1 + erf(xp, x / sqrt(2)))]


@forward("Clip")
@value_by_value
def clip(step: Step) -> list[Array]:
    settings = step.settings(ClipParameter)
    # As in Caffe, the floor wins over a lower ceiling, and over NaN.
    return [step.xp.fmax(step.xp.minimum(step.bottom, settings.max), settings.min)]


@forward("Threshold")
def threshold(step: Step) -> list[Array]:
    return [(step.bottom > step.settings(ThresholdParameter).threshold).astype(np.float32)]


@forward("Power")
@value_by_value
def power(step: Step) -> list[Array]:
    settings = step.settings(PowerParameter)
    values = step.bottom if settings.scale else step.xp.zeros_like(step.bottom)
    return [step.xp.power(values * settings.scale + settings.shift, settings.power)]


def _log_of_base(base: float) -> float:
    return 1.0 if base == -1 else log(base)


@forward("Exp")
@value_by_value
def exponential(step: Step) -> list[Array]:
    settings = step.settings(ExpParameter)
    return [step.xp.exp((step.bottom * settings.scale + settings.shift) * _log_of_base(settings.base))]


@forward("Log")
@value_by_value
def logarithm(step: Step) -> list[Array]:
    settings = step.settings(LogParameter)
    return [step.xp.log(step.bottom * settings.scale + settings.shift) / _log_of_base(settings.base)]


@forward("Scalar")
def scalar(step: Step) -> list[Array]:
    settings = step.settings(ScalarParameter)
    return [
        step.bottom * settings.value if settings.operation is ScalarOp.MUL else step.bottom + settings.value
    ]


@forward("Softmax")
def probabilities(step: Step) -> list[Array]:
    settings, xp = step.settings(SoftmaxParameter), step.xp
    algorithm = settings.algorithm
    # MyCaffe's own engine does not read algorithm_train, and always guards against overflow.
    if on_cudnn := step.mycaffe and settings.use_cudnn(step.dialect):
        algorithm = (settings.algorithm_train if step.training else None) or algorithm

    def logarithms(values: Array) -> Array:
        shifted = values - values.max(1, keepdims=True)
        return shifted - xp.log(xp.exp(shifted).sum(1, keepdims=True))

    def unguarded(values: Array) -> Array:
        powers = xp.exp(values)
        return powers / powers.sum(1, keepdims=True)

    scores = around(step.bottom, settings.axis % step.bottom.ndim)
    if algorithm is SoftmaxAlgorithm.LOG:
        return [mapped_lines(xp, logarithms, scores, FORMULA_STEPS)]
    if algorithm is SoftmaxAlgorithm.FAST and on_cudnn:
        return [mapped_lines(xp, unguarded, scores, FORMULA_STEPS)]
    return [softmax(xp, scores)]


def dropped(step: Step, values: Array, ratio: float, own_seed: int, *purpose: int) -> Array:
    """Each value becomes 0 with probability `ratio`. A seed in the layer's settings outranks the job's."""
    random = generator(own_seed, *purpose) if own_seed else step.random
    return values * (step.uniform(values.shape, random) >= ratio)


@forward("Dropout")
def dropout(step: Step) -> list[Array]:
    settings = step.settings(DropoutParameter)
    kept = 1 - settings.dropout_ratio
    if not (step.training and settings.active):
        return [step.bottom if settings.scale_train else step.bottom * kept]
    thinned = dropped(step, step.bottom, settings.dropout_ratio, settings.seed)
    return [thinned / kept if settings.scale_train else thinned]
