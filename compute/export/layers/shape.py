"""Layers that join, split, rearrange or combine blobs."""

from functools import reduce
from math import prod

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value, integers
from compute.export.layers.convolution import convolved, window_layout
from compute.export.layers.functions import with_axes
from params.net.rules.shape import chosen_axis, old_slice_axis, permutation
from params.schema.declarations.arrangement import (
    ArgMaxParameter,
    CompareOperator,
    ConcatParameter,
    EltwiseOp,
    EltwiseParameter,
    PermuteParameter,
    ReductionOp,
    ReductionParameter,
    ShuffleChannelParameter,
    SliceParameter,
    TileParameter,
)
from params.schema.declarations.fork_layers import FlipParameter, ReverseParameter
from params.schema.declarations.mycaffe.activation import ScalarOp, ScalarParameter
from params.schema.declarations.mycaffe.shape import TransposeParameter

_ELTWISE_OPERATORS = {
    EltwiseOp.SUM: "Add",
    EltwiseOp.SUB: "Sub",
    EltwiseOp.PROD: "Mul",
    EltwiseOp.DIV: "Div",
    EltwiseOp.MAX: "Max",
    EltwiseOp.MIN: "Min",
}
_REDUCTION_OPERATORS = {
    ReductionOp.SUM: "ReduceSum",
    ReductionOp.ASUM: "ReduceL1",
    ReductionOp.SUMSQ: "ReduceSumSquare",
    ReductionOp.MEAN: "ReduceMean",
    ReductionOp.MIN: "ReduceMin",
    ReductionOp.MAX: "ReduceMax",
}


@exporter("Reshape", "Flatten", "Split")
def unchanged(context: ExportContext) -> list[Value]:
    return [context.bottom.reshape(*context.top_shape(slot)) for slot in range(len(context.layer.tops))]


@exporter("Concat")
def concat(context: ExportContext) -> list[Value]:
    settings = context.settings(ConcatParameter)
    axis = chosen_axis(settings.axis, settings.concat_dim) % context.bottom.ndim
    return [context.graph.concat(context.bottoms, axis)]


@exporter("Slice")
def slices(context: ExportContext) -> list[Value]:
    settings = context.settings(SliceParameter)
    axis = chosen_axis(settings.axis, old_slice_axis(settings, context.mycaffe)) % context.bottom.ndim
    return context.bottom.split(
        [context.top_shape(slot)[axis] for slot in range(len(context.layer.tops))], axis
    )


@exporter("Tile")
def tile(context: ExportContext) -> list[Value]:
    settings = context.settings(TileParameter)
    repeats = [1] * context.bottom.ndim
    repeats[settings.axis] = tiles = settings.tiles or 1
    return [context.bottom.apply("Tile", integers(repeats)) if tiles > 1 else context.bottom]


@exporter("Permute")
def permute(context: ExportContext) -> list[Value]:
    return [context.bottom.transpose(*permutation(context.settings(PermuteParameter), context.bottom.ndim))]


@exporter("Transpose")
def transpose(context: ExportContext) -> list[Value]:
    return [context.bottom.transpose(*context.settings(TransposeParameter).dim)]


@exporter("Reverse")
def reverse(context: ExportContext) -> list[Value]:
    axes = context.settings(ReverseParameter).axis
    return [context.bottom.reversed_along({axis % context.bottom.ndim for axis in axes} or {0})]


@exporter("Flip")
def flip(context: ExportContext) -> list[Value]:
    settings = context.settings(FlipParameter)
    flipped = {2: settings.flip_height, 3: settings.flip_width}
    return [context.bottom.reversed_along(axis for axis in range(context.bottom.ndim) if flipped.get(axis))]


@exporter("ShuffleChannel")
def shuffle_channel(context: ExportContext) -> list[Value]:
    batch, channels, *rest = (*context.bottom.shape, 1, 1)[: max(context.bottom.ndim, 2)]
    groups = context.settings(ShuffleChannelParameter).group
    if groups in (1, channels):
        return [context.bottom]
    return [context.bottom.reshape(batch, groups, channels // groups, *rest).swap_axes(1, 2)]


@exporter("Eltwise")
def elementwise(context: ExportContext) -> list[Value]:
    settings, shape = context.settings(EltwiseParameter), context.top_shape()
    operands = list(context.bottoms)
    factors = operands.pop() if settings.coeff_blob else None
    operands = [_broadcastable(operand, shape) for operand in operands]
    operator = _ELTWISE_OPERATORS[settings.operation]
    if settings.operation is EltwiseOp.SUM and settings.coeff == (1, -1) and factors is None:
        operator = "Sub"
    elif settings.operation in (EltwiseOp.SUM, EltwiseOp.SUB):
        if settings.coeff:
            operands = [operand * coeff for operand, coeff in zip(operands, settings.coeff, strict=True)]
        if factors is not None:
            if settings.operation is EltwiseOp.SUB or factors.size != prod(shape[:1]) * len(operands):
                context.refuse("coeff_blob is known only for SUM, with one factor for each bottom and item")
            columns = with_axes(factors.reshape(-1), len(shape)).split([shape[0]] * len(operands), 0)
            operands = [operand * column for operand, column in zip(operands, columns, strict=True)]
    return [reduce(lambda top, operand: top.apply(operator, operand), operands)]


def _broadcastable(operand: Value, shape: tuple[int, ...]) -> Value:
    """MyCaffe broadcasts a single value or a single item, and ignores trailing axes of size 1."""
    items = operand.shape[:1] or (1,)
    if operand.size == prod(shape):
        return operand.reshape(*shape)
    return operand.reshape(*items, *(shape[1:] if operand.size > items[0] else [1] * len(shape[1:])))


@exporter("Reduction")
def reduction(context: ExportContext) -> list[Value]:
    settings, values = context.settings(ReductionParameter), context.bottom
    axes = range(values.ndim)[settings.axis :]
    return [values.reduce(_REDUCTION_OPERATORS[settings.operation], axes, keep=False) * settings.coeff]


@exporter("ArgMax")
def argmax(context: ExportContext) -> list[Value]:
    settings, values = context.settings(ArgMaxParameter), context.bottom
    if settings.axis is None:
        values, axis = values.reshape(values.shape[0], -1), 1
    else:
        axis = settings.axis % values.ndim
    largest = settings.operation is not CompareOperator.MIN

    def best(candidates: Value) -> list[Value]:
        attributes = {"axis": axis, "largest": int(largest)}
        return context.graph.add("TopK", [candidates, integers([settings.top_k])], attributes, 2)

    if settings.out_max_val and settings.axis is not None:
        return best(values)[:1]
    # Among equals the last is the largest in Caffe, and the first in TopK.
    if settings.top_k == 1 and not largest:
        indices = values.apply("ArgMin", axis=axis).cast(np.float32)
    elif settings.top_k == 1 and context.graph.opset >= 12:
        indices = values.apply("ArgMax", axis=axis, select_last_index=1).cast(np.float32)
    elif largest:
        from_end = best(values.reversed_along([axis]))[1].cast(np.float32)
        indices = context.graph.constant(values.shape[axis] - 1) - from_end
    else:
        indices = best(values)[1].cast(np.float32)
    return [context.graph.concat([indices, best(values)[0]], 1) if settings.out_max_val else indices]


@exporter("BatchReindex")
def batch_reindex(context: ExportContext) -> list[Value]:
    return [context.bottom.apply("Gather", context.bottoms[1].cast(np.int64), axis=0)]


@exporter("Filter")
def filter_items(context: ExportContext) -> list[Value]:
    *bottoms, selector = context.bottoms
    chosen = selector.reshape(-1).cast(np.bool_)
    return [bottom.apply("Compress", chosen, axis=0) for bottom in bottoms]


@exporter("Scalar")
def scalar(context: ExportContext) -> list[Value]:
    settings = context.settings(ScalarParameter)
    if settings.operation is ScalarOp.MUL:
        return [context.bottom * settings.value]
    return [context.bottom + settings.value]


@exporter("Axpy")
def axpy(context: ExportContext) -> list[Value]:
    factors, scaled, added = context.bottoms
    return [with_axes(factors.reshape(*scaled.shape[:2]), scaled.ndim) * scaled + added]


@exporter("Im2col")
def im2col(context: ExportContext) -> list[Value]:
    """A depthwise convolution, each of whose filters picks one cell of the window."""
    images, axes = window_layout(context, context.bottom)
    cells = prod(axis.kernel for axis in axes)
    filters = np.tile(np.eye(cells), (images.shape[1], 1)).reshape(-1, 1, cells)
    return [convolved(images, axes, context.graph.constant(filters, "picks"))]
