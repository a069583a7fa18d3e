"""Functions applied to each value, and Softmax and Dropout."""

from collections.abc import Callable
from math import log, pi, sqrt

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from compute.export.layers.functions import per_channel, softmax, softplus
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
from params.schema.declarations.mycaffe.activation import GeluParameter


def _mish(x: Value) -> Value:
    return x.apply("Mish") if x.graph.opset >= 18 else x * softplus(x).apply("Tanh")


def _hard_swish(x: Value) -> Value:
    return x.apply("HardSwish") if x.graph.opset >= 14 else x * x.apply("HardSigmoid", alpha=1 / 6, beta=0.5)


# The types that have no settings which change their result.
_CURVES: dict[str, Callable[[Value], Value]] = {
    "Sigmoid": lambda x: x.apply("Sigmoid"),
    "TanH": lambda x: x.apply("Tanh"),
    "AbsVal": lambda x: x.apply("Abs"),
    "BNLL": softplus,
    "SoftPlus": softplus,
    "SiLU": lambda x: x * x.apply("Sigmoid"),
    "Mish": _mish,
    "SELU": lambda x: x.apply("Selu"),
    "HardSwish": _hard_swish,
    "Serf": lambda x: x * softplus(x).apply("Erf"),
    "LeCun": lambda x: (x * (2 / 3)).apply("Tanh") * 1.7159,
}


@exporter(*_CURVES)
def curve(context: ExportContext) -> list[Value]:
    return [_CURVES[context.layer.type_name](context.bottom)]


def _relu(x: Value, slope: float) -> Value:
    return x.apply("LeakyRelu", alpha=float(slope)) if slope else x.apply("Relu")


@exporter("ReLU")
def relu(context: ExportContext) -> list[Value]:
    return [_relu(context.bottom, context.settings(ReLUParameter).negative_slope)]


@exporter("ReLU6")
def relu6(context: ExportContext) -> list[Value]:
    if slope := context.settings(ReLU6Parameter).negative_slope:
        return [_relu(context.bottom, slope).apply("Clip", None, 6)]
    return [context.bottom.apply("Clip", 0, 6)]


@exporter("PReLU")
def parametric_relu(context: ExportContext) -> list[Value]:
    return [context.bottom.apply("PRelu", per_channel(context.weights[0], context.bottom.ndim))]


@exporter("ELU")
def elu(context: ExportContext) -> list[Value]:
    return [context.bottom.apply("Elu", alpha=float(context.settings(ELUParameter).alpha))]


@exporter("Swish")
def swish(context: ExportContext) -> list[Value]:
    return [context.bottom * (context.bottom * context.settings(SwishParameter).beta).apply("Sigmoid")]


@exporter("GELU")
def gelu(context: ExportContext) -> list[Value]:
    return [gelu_of(context.bottom, context.settings(GeluParameter).enable_bert_version)]


def gelu_of(x: Value, approximate: bool) -> Value:
    if x.graph.opset >= 20:
        return x.apply("Gelu", approximate="tanh" if approximate else "none")
    if approximate:
        return x * (((x + x**3 * 0.044715) * sqrt(2 / pi)).apply("Tanh") + 1) * 0.5
    return x * ((x / sqrt(2)).apply("Erf") + 1) * 0.5


@exporter("Clip")
def clip(context: ExportContext) -> list[Value]:
    settings = context.settings(ClipParameter)
    # Where the two cross, min wins in Caffe and max in ONNX.
    return [context.bottom.apply("Clip", settings.min, max(settings.min, settings.max))]


@exporter("Threshold")
def threshold(context: ExportContext) -> list[Value]:
    return [context.bottom.apply("Greater", context.settings(ThresholdParameter).threshold).cast(np.float32)]


@exporter("Power")
def power(context: ExportContext) -> list[Value]:
    settings = context.settings(PowerParameter)
    return [(context.bottom * settings.scale + settings.shift) ** settings.power]


def _log_of_base(base: float) -> float:
    return 1.0 if base == -1 else log(base)


@exporter("Exp")
def exponential(context: ExportContext) -> list[Value]:
    settings = context.settings(ExpParameter)
    factor = _log_of_base(settings.base)
    return [(context.bottom * (settings.scale * factor) + settings.shift * factor).apply("Exp")]


@exporter("Log")
def logarithm(context: ExportContext) -> list[Value]:
    settings = context.settings(LogParameter)
    return [(context.bottom * settings.scale + settings.shift).apply("Log") / _log_of_base(settings.base)]


@exporter("Softmax")
def probabilities(context: ExportContext) -> list[Value]:
    settings = context.settings(SoftmaxParameter)
    algorithm = settings.algorithm
    if context.training and context.mycaffe and settings.use_cudnn(context.dialect):
        algorithm = settings.algorithm_train or algorithm
    operator = "LogSoftmax" if algorithm is SoftmaxAlgorithm.LOG else "Softmax"
    return [softmax(context.bottom, settings.axis, operator)]


@exporter("Dropout")
def dropout(context: ExportContext) -> list[Value]:
    settings = context.settings(DropoutParameter)
    if context.training and settings.active and settings.dropout_ratio:
        context.refuse_random()
    return [context.bottom if settings.scale_train else context.bottom * (1 - settings.dropout_ratio)]
