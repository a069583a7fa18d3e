"""Layers that join, split, rearrange or combine blobs."""

from itertools import accumulate, pairwise
from math import prod

import numpy as np

from compute.arrays import Array
from compute.cancellation import map_lines_in_pieces, piece_steps, pieces
from compute.errors import NotComputed
from compute.forward_context import ForwardContext, forward
from compute.fusion import Stage, fusable
from compute.layers.convolution import unrolled_windows, window_layout
from compute.layers.functions import fold_around_axis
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
from params.schema.declarations.mycaffe.activation import (
    ScalarOp,
    ScalarParameter,
)
from params.schema.declarations.mycaffe.shape import TransposeParameter

_SORT_STEPS = 128  # the work of sorting, for each value
_ELTWISE_FUNCTIONS = {
    EltwiseOp.SUM: "add",
    EltwiseOp.SUB: "subtract",
    EltwiseOp.PROD: "multiply",
    EltwiseOp.DIV: "divide",
    EltwiseOp.MAX: "maximum",
    EltwiseOp.MIN: "minimum",
}


@forward("Reshape", "Flatten", "Split", replayable=True)
def unchanged(context: ForwardContext) -> list[Array]:
    return [context.bottom] * len(context.layer.tops)


@forward("Concat")
def concat(context: ForwardContext) -> list[Array]:
    return [context.xp.concatenate(context.bottoms, context.once(_concat_axis))]


def _concat_axis(context: ForwardContext) -> int:
    settings = context.settings(ConcatParameter)
    return chosen_axis(settings.axis, settings.concat_dim)


@forward("Slice")
def slices(context: ForwardContext) -> list[Array]:
    return [context.bottom[part] for part in context.once(_slice_parts)]


def _slice_parts(context: ForwardContext) -> list[tuple[slice, ...]]:
    settings = context.settings(SliceParameter)
    axis = chosen_axis(settings.axis, old_slice_axis(settings, context.mycaffe)) % context.bottom.ndim
    edges = accumulate((context.top_shape(slot)[axis] for slot in range(len(context.layer.tops))), initial=0)
    return [(*[slice(None)] * axis, slice(first, stop)) for first, stop in pairwise(edges)]


@forward("Tile")
def tile(context: ForwardContext) -> list[Array]:
    settings = context.settings(TileParameter)
    return [context.xp.tile(fold_around_axis(context.bottom, settings.axis), (1, settings.tiles, 1))]


@forward("Permute")
def permute(context: ForwardContext) -> list[Array]:
    return [context.bottom.transpose(permutation(context.settings(PermuteParameter), context.bottom.ndim))]


@forward("Transpose")
def transpose(context: ForwardContext) -> list[Array]:
    return [context.bottom.transpose(context.settings(TransposeParameter).dim)]


def _reversed_along(values: Array, axes: set[int]) -> Array:
    return values[tuple(slice(None, None, -1 if axis in axes else 1) for axis in range(values.ndim))]


@forward("Reverse")
def reverse(context: ForwardContext) -> list[Array]:
    axes = context.settings(ReverseParameter).axis
    return [_reversed_along(context.bottom, {axis % context.bottom.ndim for axis in axes} or {0})]


@forward("Flip")
def flip(context: ForwardContext) -> list[Array]:
    settings = context.settings(FlipParameter)
    flipped = {2: settings.flip_height, 3: settings.flip_width}
    return [_reversed_along(context.bottom, {axis for axis, chosen in flipped.items() if chosen})]


@forward("ShuffleChannel")
def shuffle_channel(context: ForwardContext) -> list[Array]:
    return [context.bottom.reshape(context.once(_grouped_shape)).transpose(0, 2, 1, 3)]


def _grouped_shape(context: ForwardContext) -> tuple[int, ...]:
    batch, channels = (*context.bottom.shape, 1, 1)[:2]
    groups = context.settings(ShuffleChannelParameter).group
    return batch, groups, channels // groups, -1


@forward("Eltwise")
def elementwise(context: ForwardContext) -> list[Array]:
    settings = context.settings(EltwiseParameter)
    batch = prod(context.bottom.shape[:1])
    # MyCaffe broadcasts a single value or a single item, and ignores trailing axes of size 1.
    operands = [bottom.reshape(prod(bottom.shape[:1]), -1) for bottom in context.bottoms]
    factors = operands.pop() if settings.coeff_blob else None
    if any(len(operand) not in (1, batch) for operand in operands):
        context.refuse("its bottoms differ in their batch size")
    if settings.operation in (EltwiseOp.SUM, EltwiseOp.SUB):
        if settings.coeff:
            operands = [operand * coeff for operand, coeff in zip(operands, settings.coeff, strict=True)]
        if factors is not None:
            if settings.operation is EltwiseOp.SUB or factors.size != batch * len(operands):
                raise NotComputed(
                    "Netwright computes coeff_blob only for SUM, with one factor for each bottom and item"
                )
            operands = [a * b for a, b in zip(operands, factors.reshape(-1, batch, 1), strict=True)]
    combine, top = getattr(context.xp, _ELTWISE_FUNCTIONS[settings.operation]), operands[0]
    for operand in operands[1:]:
        context.check_cancelled()
        top = combine(top, operand)
    return [top]


@fusable("Eltwise")
def sum_stage(context: ForwardContext) -> Stage | None:
    settings = context.settings(EltwiseParameter)
    is_plain = not settings.coeff_blob and all(coeff == 1 for coeff in settings.coeff)
    return Stage.ADD if settings.operation is EltwiseOp.SUM and is_plain else None


@forward("Reduction")
def reduction(context: ForwardContext) -> list[Array]:
    settings = context.settings(ReductionParameter)
    rows = context.bottom.reshape(prod(context.bottom.shape[: settings.axis]), -1)
    match settings.operation:
        case ReductionOp.SUM:
            top = rows.sum(1)
        case ReductionOp.ASUM:
            top = context.xp.abs(rows).sum(1)
        case ReductionOp.SUMSQ:
            top = (rows * rows).sum(1)
        case ReductionOp.MEAN:
            top = rows.mean(1)
        case ReductionOp.MIN:
            top = rows.min(1)
        case ReductionOp.MAX:
            top = rows.max(1)
    return [top * settings.coeff]


@forward("ArgMax")
def argmax(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(ArgMaxParameter), context.xp
    if settings.enable_cuda_impl:  # which writes one index for each item, and nothing else
        context.refuse_changed(settings, "top_k", "out_max_val")
    values = (
        context.bottom.reshape(len(context.bottom), -1, 1)
        if settings.axis is None
        else fold_around_axis(context.bottom, settings.axis)
    )
    smallest = settings.operation is CompareOperator.MIN
    kept = slice(settings.top_k) if smallest else slice(-settings.top_k, None)
    order = map_lines_in_pieces(xp, lambda lines: _top_indices(context, lines, kept), values, _SORT_STEPS)
    # Among equals the last is the largest, as in Caffe, and so the first is the smallest.
    best = order if smallest else order[:, ::-1]
    indices = best.astype(np.float32)
    if not settings.out_max_val:
        return [indices]
    best_values = xp.take_along_axis(values, best, 1)
    return [xp.concatenate([indices, best_values], 1) if settings.axis is None else best_values]


def _top_indices(context: ForwardContext, lines: Array, kept: slice) -> Array:
    """The `kept` end of a stable ascending argsort along axis 1.

    A long line is first reduced to the best candidates of each piece, so that the work can be cancelled.
    """
    xp = context.xp

    def best_indices(values: Array) -> Array:
        return xp.argsort(values, 1, kind="stable")[:, kept]

    if lines.shape[1] * _SORT_STEPS <= piece_steps():
        return best_indices(lines)
    parts = pieces(lines.shape[1], _SORT_STEPS)
    candidates = xp.concatenate([best_indices(lines[:, part]) + part.start for part in parts], 1)
    return xp.take_along_axis(candidates, best_indices(xp.take_along_axis(lines, candidates, 1)), 1)


@forward("BatchReindex")
def batch_reindex(context: ForwardContext) -> list[Array]:
    return [context.bottom[context.indices(context.bottoms[1], len(context.bottom), "batch index")]]


@forward("Filter", sized_by_data=True)
def filter_items(context: ForwardContext) -> list[Array]:
    *bottoms, selector = context.bottoms
    return [bottom[selector.ravel() != 0] for bottom in bottoms]


@forward("Scalar")
def scalar(context: ForwardContext) -> list[Array]:
    settings = context.settings(ScalarParameter)
    if settings.operation is ScalarOp.MUL:
        return [context.bottom * settings.value]
    return [context.bottom + settings.value]


@forward("Axpy")
def axpy(context: ForwardContext) -> list[Array]:
    factors, scaled, added = (fold_around_axis(bottom, 1) for bottom in context.bottoms)
    return [factors * scaled + added]


@forward("Im2col")
def im2col(context: ForwardContext) -> list[Array]:
    return [unrolled_windows(context, *window_layout(context, context.bottom))]
