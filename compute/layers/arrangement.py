"""Layers that join, cut, reorder or reduce their bottoms."""

from itertools import accumulate, pairwise
from math import prod

import numpy as np

from compute.arrays import Array
from compute.layers.functions import around
from compute.pieces import mapped_lines, piece_steps, pieces
from compute.step import Step, forward
from params.net.rules.arrangement import chosen_axis, crop_offsets, old_slice_axis, permutation
from params.schema.declarations.arrangement import (
    ArgMaxParameter,
    CompareOperator,
    ConcatParameter,
    CropParameter,
    EltwiseOp,
    EltwiseParameter,
    PermuteParameter,
    ReductionOp,
    ReductionParameter,
    ShuffleChannelParameter,
    SliceParameter,
    TileParameter,
)

_SORT_STEPS = 128  # for each value
_JOINS = {
    EltwiseOp.SUM: "add",
    EltwiseOp.SUB: "subtract",
    EltwiseOp.PROD: "multiply",
    EltwiseOp.DIV: "divide",
    EltwiseOp.MAX: "maximum",
    EltwiseOp.MIN: "minimum",
}


@forward("Reshape", "Flatten", "Split", "Debug", "GSL", "Silence")
def unchanged(step: Step) -> list[Array]:
    return [step.bottom] * len(step.layer.tops)


@forward("Concat")
def concat(step: Step) -> list[Array]:
    settings = step.settings(ConcatParameter)
    return [step.xp.concatenate(step.bottoms, chosen_axis(settings.axis, settings.concat_dim))]


@forward("Slice")
def slices(step: Step) -> list[Array]:
    settings = step.settings(SliceParameter)
    axis = chosen_axis(settings.axis, old_slice_axis(settings, step.mycaffe))
    edges = accumulate((step.top_shape(slot)[axis] for slot in range(len(step.layer.tops))), initial=0)
    return [around(step.bottom, axis)[:, first:stop] for first, stop in pairwise(edges)]


@forward("Crop")
def crop(step: Step) -> list[Array]:
    settings = step.settings(CropParameter)
    sizes = step.top_shape()[settings.axis :]
    kept = zip(crop_offsets(settings, len(sizes)), sizes, strict=True)
    return [step.bottom[..., *(slice(offset, offset + size) for offset, size in kept)]]


@forward("Tile")
def tile(step: Step) -> list[Array]:
    settings = step.settings(TileParameter)
    return [step.xp.tile(around(step.bottom, settings.axis), (1, settings.tiles, 1))]


@forward("Permute")
def permute(step: Step) -> list[Array]:
    return [step.bottom.transpose(permutation(step.settings(PermuteParameter), step.bottom.ndim))]


@forward("ShuffleChannel")
def shuffle_channel(step: Step) -> list[Array]:
    batch, channels = (*step.bottom.shape, 1, 1)[:2]
    groups = step.settings(ShuffleChannelParameter).group
    return [step.bottom.reshape(batch, groups, channels // groups, -1).transpose(0, 2, 1, 3)]


@forward("Eltwise")
def elementwise(step: Step) -> list[Array]:
    settings = step.settings(EltwiseParameter)
    batch = prod(step.bottom.shape[:1])
    # MyCaffe spreads a single value or a single item, and overlooks last axes of size 1.
    operands = [bottom.reshape(prod(bottom.shape[:1]), -1) for bottom in step.bottoms]
    factors = operands.pop() if settings.coeff_blob else None
    if any(len(operand) not in (1, batch) for operand in operands):
        step.refuse("its bottoms differ in their batch size")
    if settings.operation in (EltwiseOp.SUM, EltwiseOp.SUB):
        if settings.coeff:
            operands = [operand * coeff for operand, coeff in zip(operands, settings.coeff, strict=True)]
        if factors is not None:
            if settings.operation is EltwiseOp.SUB or factors.size != batch * len(operands):
                step.refuse(
                    "Netwright computes coeff_blob only for SUM, with one factor for each bottom and item"
                )
            operands = [a * b for a, b in zip(operands, factors.reshape(-1, batch, 1), strict=True)]
    join, top = getattr(step.xp, _JOINS[settings.operation]), operands[0]
    for operand in operands[1:]:
        step.check_cancelled()
        top = join(top, operand)
    return [top]


@forward("Reduction")
def reduction(step: Step) -> list[Array]:
    settings = step.settings(ReductionParameter)
    rows = step.bottom.reshape(prod(step.bottom.shape[: settings.axis]), -1)
    match settings.operation:
        case ReductionOp.SUM:
            top = rows.sum(1)
        case ReductionOp.ASUM:
            top = step.xp.abs(rows).sum(1)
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
def argmax(step: Step) -> list[Array]:
    settings, xp = step.settings(ArgMaxParameter), step.xp
    if settings.enable_cuda_impl:  # which writes one index for each item, and nothing else
        step.refuse_changed(settings, "top_k", "out_max_val")
    values = (
        step.bottom.reshape(len(step.bottom), -1, 1)
        if settings.axis is None
        else around(step.bottom, settings.axis)
    )
    smallest = settings.operation is CompareOperator.MIN
    kept = slice(settings.top_k) if smallest else slice(-settings.top_k, None)
    order = mapped_lines(xp, lambda lines: _ranked(step, lines, kept), values, _SORT_STEPS)
    # Among equals the last is the largest, as in Caffe, and so the first is the smallest.
    best = order if smallest else order[:, ::-1]
    places = best.astype(np.float32)
    if not settings.out_max_val:
        return [places]
    winners = xp.take_along_axis(values, best, 1)
    return [xp.concatenate([places, winners], 1) if settings.axis is None else winners]


def _ranked(step: Step, lines: Array, kept: slice) -> Array:
    """One end of the stable rising order along axis 1. A long line is first narrowed down piece by piece."""
    xp = step.xp

    def end_of_order(values: Array) -> Array:
        return xp.argsort(values, 1, kind="stable")[:, kept]

    if lines.shape[1] * _SORT_STEPS <= piece_steps():
        return end_of_order(lines)
    parts = pieces(lines.shape[1], _SORT_STEPS)
    candidates = xp.concatenate([end_of_order(lines[:, part]) + part.start for part in parts], 1)
    return xp.take_along_axis(candidates, end_of_order(xp.take_along_axis(lines, candidates, 1)), 1)


@forward("BatchReindex")
def batch_reindex(step: Step) -> list[Array]:
    return [step.bottom[step.indices(step.bottoms[1], len(step.bottom), "batch index")]]


@forward("Filter", sized_by_data=True)
def filter_items(step: Step) -> list[Array]:
    *bottoms, selector = step.bottoms
    return [bottom[selector.ravel() != 0] for bottom in bottoms]
