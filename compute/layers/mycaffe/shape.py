"""MyCaffe's layers that join, pick from or reorder their bottoms."""

from math import prod

import numpy as np

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.kernels.matmul import matmul
from compute.layers.functions import fold_around_axis
from params.net.shapes import known
from params.schema.declarations.mycaffe.fusion import ReshapeTemporalParameter, TemporalMode
from params.schema.declarations.mycaffe.shape import (
    GatherParameter,
    GramParameter,
    MergeParameter,
    OneHotParameter,
)


@forward("Squeeze", "Unsqueeze")
def reshaped(context: ForwardContext) -> list[Array]:
    return [context.bottom]


@forward("Gram")
def gram(context: ForwardContext) -> list[Array]:
    settings = context.settings(GramParameter)
    channels = fold_around_axis(context.bottom, settings.axis % context.bottom.ndim - 1)
    return [matmul(context.xp, channels, channels.swapaxes(1, 2)) * (settings.alpha * settings.beta)]


@forward("Gather")
def gather(context: ForwardContext) -> list[Array]:
    xp, axis = context.xp, context.settings(GatherParameter).axis % context.bottom.ndim
    items, choices, values = fold_around_axis(context.bottom, axis).shape
    picks = xp.trunc(context.bottoms[1].ravel())
    picks = context.indices(xp.where(picks < 0, picks + choices, picks), choices, "index")
    if items not in (1, choices):
        context.refuse("along axis 1, MyCaffe picks the right values only from one item or from a square")
    if items * picks.size * values != prod(context.top_shape()):
        context.refuse("along axis 1, MyCaffe's top has room only for single values")
    return [context.bottom.reshape(items, choices, values)[:, picks]]


@forward("OneHot")
def one_hot(context: ForwardContext) -> list[Array]:
    """A value outside the range counts towards the bucket at that end."""
    settings, xp = context.settings(OneHotParameter), context.xp
    edges = np.linspace(settings.min, settings.max, settings.num_output + 1, dtype=np.float32)[1:-1]
    buckets = (context.bottom.reshape(-1, 1) >= context.device.to_device(edges)).sum(1, keepdims=True)
    return [(buckets == xp.arange(settings.num_output)).astype(np.float32)]


def _from_front(index: int, size: int) -> int:
    return index + size if index < 0 else index


@forward("Merge")
def merge(context: ForwardContext) -> list[Array]:
    """MyCaffe copies runs of memory. It takes a blob for `copy_count` items, each as long as axis 0."""
    settings, shape = context.settings(MergeParameter), context.top_shape()
    top, top_width = context.xp.zeros(prod(shape), np.float32), max(settings.dst_spatialdim, 1)
    ranges = (
        (settings.src_start_idx1, settings.dst_start_idx1, settings.copy_dim1),
        (settings.src_start_idx2, settings.dst_start_idx2, settings.copy_dim2),
    )
    for bottom, (first_read, first_written, steps) in zip(context.bottoms, ranges, strict=True):
        width, values = prod(bottom.shape[2:]), bottom.ravel()
        read = _from_front(first_read, len(bottom)) * width
        written = _from_front(first_written, len(bottom)) * top_width
        length = steps * width
        if settings.spatialdim_copy_count > 0:  # the first bottom's offsets serve for both
            length = steps * settings.spatialdim_copy_count
            read += max(_from_front(settings.src_spatialdim_start_idx1, width), 0)
            written += max(_from_front(settings.dst_spatialdim_start_idx1, top_width), 0)
        for _ in range(settings.copy_count):
            context.check_cancelled()
            if read + length > values.size or written + length > top.size:
                context.refuse("its ranges reach past the end of a blob")
            top[written : written + length] = values[read : read + length]
            read += len(bottom) * width
            written += shape[0] * top_width
    return [top]


@forward("ReshapeTemporal")
def reshape_temporal(context: ForwardContext) -> list[Array]:
    settings, xp, tops = context.settings(ReshapeTemporalParameter), context.xp, [context.bottom]
    if settings.mode is TemporalMode.AFTER:
        if known(context.outcome.tops[0]) is None:
            context.refuse("it takes its batch and steps from a BEFORE layer, so run it through the net")
        if settings.enable_clip_output:
            tops.append(xp.ones(context.top_shape(1), np.float32))
        return [*tops, *context.bottoms[1:2]] if settings.enable_weight_output else tops
    for other in context.bottoms[1:2]:
        if settings.forced_repeat_count < 0:  # each item's row, once for each of its steps
            tops.append(xp.repeat(other, context.bottom.shape[1], 0))
        else:  # all the rows, again and again
            tops.append(xp.tile(other.ravel(), max(settings.forced_repeat_count, 1)))
    return tops
