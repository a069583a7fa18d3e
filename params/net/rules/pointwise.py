"""Layers whose top has the shape of their first bottom."""

from math import isfinite

from params.net.rules.fillers import learn
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape, clash, count, differ, merged
from params.schema.declarations.activation import (
    ClipParameter,
    DropoutParameter,
    ExpParameter,
    LogParameter,
    PReLUParameter,
    SoftmaxParameter,
)
from params.schema.declarations.arrangement import EltwiseOp, EltwiseParameter, ShuffleChannelParameter
from params.schema.declarations.debug import DebugParameter
from params.schema.declarations.filler import FillerParameter


@shape_rule("ReLU", "ReLU6", "ELU", "Sigmoid", "TanH", "BNLL", "Power", "Threshold", "Swish")
@shape_rule("GELU", "SiLU", "Mish", "Serf", "SoftPlus", "LeCun", "MATH", "Scalar", "GSL")
def same_shape(context: ShapeContext) -> list[Shape]:
    return [context.bottoms[0]]


@shape_rule("Clip")
def clip(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ClipParameter)
    if settings.min >= settings.max:
        message = f"min, {settings.min:g}, is not below max, {settings.max:g}, so every output is the same."
        context.warn("empty-range", message, ".min")
    return [context.bottoms[0]]


@shape_rule("AbsVal", "Split")
def copies(context: ShapeContext) -> list[Shape]:
    if not (context.mycaffe and context.layer.type_name == "AbsVal"):
        context.forbid_in_place()
    return [context.bottoms[0]] * context.top_count


@shape_rule("Exp", "Log")
def with_base(context: ShapeContext) -> list[Shape]:
    logarithm = context.layer.type_name == "Log"
    base = context.settings(LogParameter).base if logarithm else context.settings(ExpParameter).base
    if base != -1 and not (base > 0 and isfinite(base) and not (logarithm and base == 1)):
        context.error(
            "bad-base",
            f"The base must be above 0{' and not 1' * logarithm}, or −1 for e, but it is {base:g}.",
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


def _reach_along(context: ShapeContext, *axes: int) -> None:
    """Each output cell depends on all cells along these axes."""
    shape = context.bottoms[0] or ()
    rows, columns = (
        (shape[axis] if axis in axes else 1 for axis in (2, 3)) if len(shape) == 4 else (None, None)
    )
    context.reach_over(rows, columns)


@shape_rule("Softmax")
def softmax(context: ShapeContext) -> list[Shape]:
    axis = context.axis(context.settings(SoftmaxParameter).axis)
    if axis > 1:
        _reach_along(context, axis)
    return [context.bottoms[0]]


@shape_rule("PReLU")
def parametric_relu(context: ShapeContext) -> list[Shape]:
    settings = context.settings(PReLUParameter)
    channels = None if context.bottoms[0] is None else context.at_least(2)[1]
    if not context.layer.schema.proto:  # forks for 3D nets lift this limit
        context.padded_to_four()
    learn(
        context,
        () if settings.channel_shared else (channels,),
        settings.filler or FillerParameter(value=0.25),
        ".filler",
    )
    return [context.bottoms[0]]


@shape_rule("MVN")
def mean_variance(context: ShapeContext) -> list[Shape]:
    dims = context.padded_to_four()
    _reach_along(context, 2, 3)
    return [context.bottoms[0] if context.mycaffe else dims]


@shape_rule("Eltwise")
def elementwise(context: ShapeContext) -> list[Shape]:
    settings = context.settings(EltwiseParameter)
    operands = context.bottoms[: -1 if settings.coeff_blob else None]
    if settings.coeff and context.one_each(len(settings.coeff), len(operands), ".coeff", "bottom"):
        name, fix = settings.operation.name, context.fix("Remove coeff", {".coeff": None})
        if settings.operation in (EltwiseOp.PROD, EltwiseOp.DIV):
            context.error("needless-coeff", f"{name} takes no coeff.", ".coeff", fix)
        elif settings.operation in (EltwiseOp.MAX, EltwiseOp.MIN) and set(settings.coeff) != {1}:
            context.warn("needless-coeff", f"{name} ignores coeff.", ".coeff", fix)
    if context.mycaffe:
        return [_mycaffe_elementwise(context, settings, operands)]
    context.require_equal_bottoms()
    shape = operands[0]
    for other in operands[1:]:
        if clash(shape, other):
            return [merged(shape, other)]
        shape = merged(shape, other)
    return [shape]


def _mycaffe_elementwise(
    context: ShapeContext, settings: EltwiseParameter, operands: tuple[Shape, ...]
) -> Shape:
    """MyCaffe spreads a single value, or on request one batch item, and overlooks last axes of size 1."""
    first = operands[0]
    for index, other in enumerate(operands):
        if first is None or other is None or (len(operands) == 2 and count(other) in (1, None)):
            continue
        axes = max(len(first), len(other))
        padded = [shape + (1,) * (axes - len(shape)) for shape in (first, other)]
        if (
            differ(count(first[1:]), count(other[1:]))
            if settings.allow_single_batch_input
            else clash(*padded)
        ):
            context.mismatch(0, index, "must have the same shape")
            return None
    return first


@shape_rule("ShuffleChannel")
def shuffle_channel(context: ShapeContext) -> list[Shape]:
    group = context.positive(context.settings(ShuffleChannelParameter).group, ".group")
    dims = context.padded_to_four()
    if group and dims[1] and dims[1] % group:
        context.error(
            "uneven-groups",
            f"The {dims[1]} channels of {context.layer.bottoms[0]} "
            f"cannot be split into {group} equal groups.",
            ".group",
        )
    return [context.bottoms[0]]


@shape_rule("Axpy")
def axpy(context: ShapeContext) -> list[Shape]:
    scales, scaled, added = context.bottoms
    if clash(scaled, added):
        context.mismatch(1, 2, "must have the same shape")
    elif (
        scales is not None
        and scaled is not None
        and (clash(scales[:2], scaled[:2]) or count(scales[2:]) not in (1, None))
    ):
        context.mismatch(1, 0, "do not fit: Axpy needs one scale for each batch item and channel")
    return [merged(scaled, added)]


@shape_rule("Debug")
def debug(context: ShapeContext) -> list[Shape]:
    context.positive(context.settings(DebugParameter).max_stored_batches, ".max_stored_batches")
    return [context.bottoms[0]]


@shape_rule("Silence")
def silence(context: ShapeContext) -> list[Shape]:
    return []
