"""MyCaffe's layers that join, pick from or reorder their bottoms."""

from math import prod

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value, integers
from params.schema.declarations.mycaffe.fusion import ReshapeTemporalParameter, TemporalMode
from params.schema.declarations.mycaffe.shape import GatherParameter, GramParameter, OneHotParameter


@exporter("Squeeze", "Unsqueeze")
def reshaped(context: ExportContext) -> list[Value]:
    return [context.bottom]


@exporter("Gram")
def gram(context: ExportContext) -> list[Value]:
    settings, shape = context.settings(GramParameter), context.bottom.shape
    axis = settings.axis % len(shape) - 1
    channels = context.bottom.reshape(prod(shape[:axis]), shape[axis], -1)
    return [channels.apply("MatMul", channels.swap_axes(1, 2)) * (settings.alpha * settings.beta)]


@exporter("Gather")
def gather(context: ExportContext) -> list[Value]:
    axis = context.settings(GatherParameter).axis % context.bottom.ndim
    return [context.bottom.apply("Gather", context.bottoms[1].cast(np.int64), axis=axis)]


@exporter("OneHot")
def one_hot(context: ExportContext) -> list[Value]:
    """ONNX's own operator takes indices, where this sorts values into buckets."""
    settings = context.settings(OneHotParameter)
    edges = np.linspace(settings.min, settings.max, settings.num_output + 1, dtype=np.float32)[1:-1]
    values = context.bottom.reshape(-1, 1)
    below_end = values.apply("Less", [*edges, np.inf])
    return [below_end.apply("Xor", values.apply("Less", [-np.inf, *edges])).cast(np.float32)]


@exporter("Merge")
def merge(context: ExportContext) -> list[Value]:
    """MyCaffe copies runs of memory, which need not follow any axis."""
    cells = context.graph.concat([[0], *(bottom.reshape(-1) for bottom in context.bottoms)], 0)
    return [cells.apply("Gather", context.origins())]


@exporter("ReshapeTemporal")
def reshape_temporal(context: ExportContext) -> list[Value]:
    settings, tops = context.settings(ReshapeTemporalParameter), [context.bottom]
    if settings.mode is TemporalMode.AFTER:
        if settings.enable_clip_output:
            tops.append(context.graph.constant(np.ones(context.top_shape(1)), "clip"))
        return [*tops, *context.bottoms[1:2]] if settings.enable_weight_output else tops
    for other in context.bottoms[1:2]:
        if settings.forced_repeat_count < 0:  # each item's row, once for each of its steps
            tops.append(
                other.reshape(other.shape[0], -1).apply("Tile", integers([1, context.bottom.shape[1]]))
            )
        else:  # all the rows, again and again
            tops.append(other.reshape(-1).apply("Tile", integers([max(settings.forced_repeat_count, 1)])))
    return tops
