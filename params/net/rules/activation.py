"""Functions applied to each value, and Softmax and Dropout."""

from math import isfinite

from params.net.rules.fillers import add_weights
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape
from params.schema.declarations.activation import (
    ClipParameter,
    DropoutParameter,
    ExpParameter,
    LogParameter,
    PReLUParameter,
    SoftmaxParameter,
)
from params.schema.declarations.engine import OwnCodeParameter
from params.schema.declarations.filler import FillerParameter
from params.schema.dialect import Dialect


@shape_rule("ReLU6", "BNLL", "Power", "Threshold", "SELU", "HardSwish")
@shape_rule("GELU", "SiLU", "Mish", "Serf", "SoftPlus", "LeCun")
def same_shape(context: ShapeContext) -> list[Shape]:
    return [context.bottoms[0]]


def check_cudnn_rank(context: ShapeContext, settings: OwnCodeParameter) -> None:
    """On cuDNN, which is its default, MyCaffe reads the first bottom as four axes. Keys lie in `settings`."""
    axes = len(context.bottoms[0] or ())
    if context.mycaffe and axes > 4 and settings.use_cudnn(Dialect.MYCAFFE):
        context.error(
            "cudnn-limit",
            f"On cuDNN, MyCaffe's {context.layer.type_name} takes at most 4 axes, "
            f"but {context.describe(0)} has {axes}.",
            "bottom[0]",
            context.fix("Use engine: CAFFE", {".engine": "CAFFE"}),
        )


@shape_rule("ReLU", "ELU", "Sigmoid", "TanH", "Swish")
def activation_with_engine(context: ShapeContext) -> list[Shape]:
    if context.mycaffe:
        block = context.layer.schema.layer.by_attribute[context.layer.traits.blocks[0]].message.cls
        assert issubclass(block, OwnCodeParameter)
        check_cudnn_rank(context, context.settings(block))
    return [context.bottoms[0]]


@shape_rule("Clip")
def clip(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ClipParameter)
    if settings.min >= settings.max:
        message = f"min ({settings.min:g}) is not below max ({settings.max:g}), so every output is the same."
        context.warn("empty-range", message, ".min")
    return [context.bottoms[0]]


@shape_rule("AbsVal")
def absolute_value(context: ShapeContext) -> list[Shape]:
    if not context.mycaffe:
        context.forbid_in_place()
    return [context.bottoms[0]]


@shape_rule("Exp", "Log")
def exp_or_log(context: ShapeContext) -> list[Shape]:
    logarithm = context.layer.type_name == "Log"
    base = context.settings(LogParameter).base if logarithm else context.settings(ExpParameter).base
    if base != -1 and not (base > 0 and isfinite(base) and not (logarithm and base == 1)):
        allowed = "above 0 and not 1" if logarithm else "above 0"
        context.error(
            "bad-base",
            f"The base must be {allowed}, or −1 for e, but it is {base:g}.",
            ".base",
        )
    return [context.bottoms[0]]


@shape_rule("Dropout")
def dropout(context: ShapeContext) -> list[Shape]:
    ratio = context.settings(DropoutParameter).dropout_ratio
    if context.mycaffe and not 0 < ratio < 1:
        context.error(
            "bad-value",
            f"MyCaffe needs a dropout_ratio above 0 and below 1, not {ratio:g}.",
            ".dropout_ratio",
        )
    elif ratio == 1:
        context.warn(
            "unusual-value",
            "A dropout_ratio of 1 drops every value and then divides by zero.",
            ".dropout_ratio",
        )
    return [context.bottoms[0]]


def reach_along(context: ShapeContext, *axes: int) -> None:
    """Set the receptive field of a layer whose every output depends on all cells along these axes."""
    shape = context.bottoms[0] or ()
    if len(shape) == 4:
        context.set_receptive_field(shape[2] if 2 in axes else 1, shape[3] if 3 in axes else 1)
    else:
        context.receptive_field = None


@shape_rule("Softmax")
def softmax(context: ShapeContext) -> list[Shape]:
    axis = context.axis(context.settings(SoftmaxParameter).axis)
    if axis > 1:
        reach_along(context, axis)
    return [context.bottoms[0]]


@shape_rule("PReLU")
def parametric_relu(context: ShapeContext) -> list[Shape]:
    settings = context.settings(PReLUParameter)
    channels = None if context.bottoms[0] is None else context.at_least(2)[1]
    if not context.layer.schema.proto:  # forks for 3D nets lift this limit
        context.padded_to_four()
    add_weights(
        context,
        () if settings.channel_shared else (channels,),
        settings.filler or FillerParameter(value=0.25),
        ".filler",
    )
    return [context.bottoms[0]]
