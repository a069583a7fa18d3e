"""Functions applied to each value, and Softmax and Dropout."""

from collections.abc import Callable
from math import log
from typing import Any

import numpy as np

from compute.arrays import Array
from compute.cancellation import FORMULA_STEPS, map_lines_in_pieces
from compute.forward_context import ForwardContext, elementwise_in_pieces, forward
from compute.fusion import Stage, fusable
from compute.layers.functions import erf, fold_around_axis, gelu, sigmoid, softmax, softplus, tanh_gelu
from compute.seeds import generator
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
)

_LEAK_STEPS = 8  # the work for each value of a leaky ReLU
# The types that have no settings which change their result.
_CURVES: dict[str, Callable[[Any, Array], Array]] = {
    "Sigmoid": sigmoid,
    "TanH": lambda xp, x: xp.tanh(x),
    "AbsVal": lambda xp, x: xp.abs(x),
    "BNLL": softplus,
    "SoftPlus": softplus,
    "SiLU": lambda xp, x: x * sigmoid(xp, x),
    "Mish": lambda xp, x: x * xp.tanh(softplus(xp, x)),
    "SELU": lambda xp, x: 1.050701 * xp.where(x > 0, x, 1.6732632 * (xp.exp(xp.minimum(x, 0)) - 1)),
    "HardSwish": lambda xp, x: x * xp.minimum(xp.maximum(x + 3, 0), 6) / 6,
    "Serf": lambda xp, x: x * erf(xp, softplus(xp, x)),
    "LeCun": lambda xp, x: 1.7159 * xp.tanh(2 / 3 * x),
}


@forward(*_CURVES)
@elementwise_in_pieces
def curve(context: ForwardContext) -> list[Array]:
    return [_CURVES[context.layer.type_name](context.xp, context.bottom)]


def _leaky_relu(context: ForwardContext, slope: Array) -> Array:
    """Multiply negative values by `slope`, which is one number or a column with one for each channel."""

    def leak(values: Array) -> Array:
        return context.xp.where(values < 0, values * slope, values)

    lines = (
        fold_around_axis(context.bottom, 1) if context.bottom.ndim > 1 else context.bottom.reshape(-1, 1, 1)
    )
    return map_lines_in_pieces(context.xp, leak, lines, _LEAK_STEPS)


def _relu(context: ForwardContext, slope: float) -> Array:
    return _leaky_relu(context, slope) if slope else context.device.kernels.rectified(context.bottom)


@forward("ReLU")
def relu(context: ForwardContext) -> list[Array]:
    return [_relu(context, context.settings(ReLUParameter).negative_slope)]


@forward("ReLU6")
def relu6(context: ForwardContext) -> list[Array]:
    return [context.xp.minimum(_relu(context, context.settings(ReLU6Parameter).negative_slope), 6)]


@forward("PReLU")
def parametric_relu(context: ForwardContext) -> list[Array]:
    return [_leaky_relu(context, context.weights[0].reshape(-1, 1))]


@fusable("ReLU", "ReLU6", "PReLU")
def rectifier_stage(context: ForwardContext) -> Stage:
    return Stage.RECTIFY


@forward("ELU")
@elementwise_in_pieces
def elu(context: ForwardContext) -> list[Array]:
    xp, alpha = context.xp, context.settings(ELUParameter).alpha
    return [xp.maximum(context.bottom, 0) + alpha * xp.expm1(xp.minimum(context.bottom, 0))]


@forward("Swish")
@elementwise_in_pieces
def swish(context: ForwardContext) -> list[Array]:
    return [context.bottom * sigmoid(context.xp, context.settings(SwishParameter).beta * context.bottom)]


@forward("GELU")
@elementwise_in_pieces
def gaussian_linear(context: ForwardContext) -> list[Array]:
    function = tanh_gelu if context.settings(GeluParameter).enable_bert_version else gelu
    return [function(context.xp, context.bottom)]


@forward("Clip")
@elementwise_in_pieces
def clip(context: ForwardContext) -> list[Array]:
    settings = context.settings(ClipParameter)
    # As in Caffe, the result is min where max is below min, and where the value is NaN.
    return [context.xp.fmax(context.xp.minimum(context.bottom, settings.max), settings.min)]


@forward("Threshold")
def threshold(context: ForwardContext) -> list[Array]:
    return [(context.bottom > context.settings(ThresholdParameter).threshold).astype(np.float32)]


@forward("Power")
@elementwise_in_pieces
def power(context: ForwardContext) -> list[Array]:
    settings = context.settings(PowerParameter)
    values = context.bottom if settings.scale else context.xp.zeros_like(context.bottom)
    return [context.xp.power(values * settings.scale + settings.shift, settings.power)]


def _log_of_base(base: float) -> float:
    return 1.0 if base == -1 else log(base)


@forward("Exp")
@elementwise_in_pieces
def exponential(context: ForwardContext) -> list[Array]:
    settings = context.settings(ExpParameter)
    return [context.xp.exp((context.bottom * settings.scale + settings.shift) * _log_of_base(settings.base))]


@forward("Log")
@elementwise_in_pieces
def logarithm(context: ForwardContext) -> list[Array]:
    settings = context.settings(LogParameter)
    return [context.xp.log(context.bottom * settings.scale + settings.shift) / _log_of_base(settings.base)]


@forward("Softmax", replayable=True)
def probabilities(context: ForwardContext) -> list[Array]:
    return [context.once(_softmax_function)(context.bottom)]


def _softmax_function(context: ForwardContext) -> Callable[[Array], Array]:
    settings, xp = context.settings(SoftmaxParameter), context.xp
    algorithm = settings.algorithm
    # MyCaffe's own engine does not read algorithm_train, and always guards against overflow.
    if on_cudnn := context.mycaffe and settings.use_cudnn(context.dialect):
        algorithm = (settings.algorithm_train if context.training else None) or algorithm

    def log_softmax(values: Array) -> Array:
        shifted = values - values.max(1, keepdims=True)
        return shifted - xp.log(xp.exp(shifted).sum(1, keepdims=True))

    def fast_softmax(values: Array) -> Array:
        powers = xp.exp(values)
        return powers / powers.sum(1, keepdims=True)

    shape = fold_around_axis(context.bottom, settings.axis % context.bottom.ndim).shape
    if algorithm is SoftmaxAlgorithm.LOG:
        return lambda bottom: map_lines_in_pieces(xp, log_softmax, bottom.reshape(shape), FORMULA_STEPS)
    if algorithm is SoftmaxAlgorithm.FAST and on_cudnn:
        return lambda bottom: map_lines_in_pieces(xp, fast_softmax, bottom.reshape(shape), FORMULA_STEPS)
    return context.device.kernels.softmaxer(shape) or (lambda bottom: softmax(xp, bottom.reshape(shape)))


def apply_dropout(
    context: ForwardContext, values: Array, ratio: float, own_seed: int, *purpose: int
) -> Array:
    """Set each value to 0 with probability `ratio`. A non-zero `own_seed` replaces the job's seed."""
    random = generator(own_seed, *purpose) if own_seed else context.random
    return values * (context.uniform(values.shape, random) >= ratio)


@forward("Dropout", replayable=True)
def dropout(context: ForwardContext) -> list[Array]:
    settings = context.settings(DropoutParameter)
    kept = 1 - settings.dropout_ratio
    if not (context.training and settings.active):
        return [context.bottom if settings.scale_train else context.bottom * kept]
    masked = apply_dropout(context, context.bottom, settings.dropout_ratio, settings.seed)
    return [masked / kept if settings.scale_train else masked]
