"""Layers that standardise, scale or shift their input."""

from math import prod

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from compute.export.layers.convolution import convolved
from compute.export.layers.functions import align_to_axis, per_channel, standardized, with_axes
from params.net.geometry import Axis
from params.net.rules.normalization import (
    BATCH_NORM_STATISTICS,
    SEGNET_EPS,
    batch_norm_eps,
    bn_stores_statistics,
    holds_averages,
    uses_global_stats,
)
from params.schema.declarations.fork_layers import BNMode, BNParameter
from params.schema.declarations.lrn import LRNParameter, NormRegion
from params.schema.declarations.normalization import (
    BatchNormParameter,
    BiasParameter,
    MVNParameter,
    NormalizeParameter,
    ScaleParameter,
)

_UNIT_SCALES = "unit scales"  # the role of the scales of a BatchNorm that has none of its own


@exporter("BatchNorm")
def batch_norm(context: ExportContext) -> list[Value]:
    settings, graph = context.settings(BatchNormParameter), context.graph
    values, eps = with_axes(context.bottom, 2), batch_norm_eps(settings, context.dialect)
    learned = context.weights[BATCH_NORM_STATISTICS:][:2]
    if not uses_global_stats(settings, context.training):
        return [_scaled_and_shifted(_standardized_by_batch(values, eps), *learned)]
    mean, variance, count = (blob.ravel() for blob in context.arrays[:BATCH_NORM_STATISTICS])
    if not holds_averages(settings, context.dialect):
        factor = 1 / count[0] if count[0] else 0
        mean, variance = mean * factor, variance * factor
    learned = learned or [
        graph.constant(np.ones_like(mean), _UNIT_SCALES),
        graph.constant(np.zeros_like(mean), "shifts"),
    ]
    statistics = graph.constant(mean, "means"), graph.constant(variance, "variances")
    return [_batch_normalization(values, eps, *learned, *statistics)]


def _batch_normalization(values: Value, eps: float, *blobs: Value) -> Value:
    """The blobs are the scales, shifts, means and variances."""
    return values.apply("BatchNormalization", *(blob.reshape(-1) for blob in blobs), epsilon=float(eps))


def _standardized_by_batch(values: Value, eps: float) -> Value:
    return standardized(values, [0, *range(2, values.ndim)], eps)


def _scaled_and_shifted(values: Value, *blobs: Value) -> Value:
    """The blobs are the scales and the shifts, or there are none."""
    if not blobs:
        return values
    scales, shifts = (per_channel(blob, values.ndim) for blob in blobs)
    return values * scales + shifts


@exporter("BN")
def bn(context: ExportContext) -> list[Value]:
    settings, values = context.settings(BNParameter), with_axes(context.bottom, 2)
    if not bn_stores_statistics(context.layer):
        if settings.bn_mode is not BNMode.INFERENCE:
            values = _standardized_by_batch(values, SEGNET_EPS)
    elif context.training and not settings.frozen:
        values = _standardized_by_batch(values, settings.eps)
    else:
        return [_batch_normalization(values, settings.eps, *context.weights)]
    return [_scaled_and_shifted(values, *context.weights[:2])]


@exporter("L2Norm")
def l2_norm(context: ExportContext) -> list[Value]:
    items = context.bottom.reshape(prod(context.bottom.shape[:1]), -1)
    return [items.apply("LpNormalization", axis=1, p=2)]


@exporter("Bias")
def bias(context: ExportContext) -> list[Value]:
    offsets, axis = [*context.bottoms, *context.weights][1], context.settings(BiasParameter).axis
    return [context.bottom + align_to_axis(offsets, context.bottom.ndim, axis)]


@exporter("Scale")
def scale(context: ExportContext) -> list[Value]:
    axis, bottom = context.settings(ScaleParameter).axis, context.bottom
    factors, *offsets = (*context.bottoms[1:], *context.weights)
    by_channel = bottom.ndim > 1 and axis % bottom.ndim == 1 and factors.shape == bottom.shape[1:2]
    is_learned = len(context.bottoms) == 1
    if by_channel and is_learned and (both := _merged_into_batch_norm(bottom, factors, offsets)):
        return [both]
    top = bottom * align_to_axis(factors, bottom.ndim, axis)
    return [top + align_to_axis(offsets[0], bottom.ndim, axis) if offsets else top]


def _merged_into_batch_norm(bottom: Value, factors: Value, offsets: list[Value]) -> Value | None:
    """Caffe's pair of BatchNorm and Scale is one operator. The BatchNorm's own node stays only if read."""
    node = bottom.node
    if node is None or node.operator != "BatchNormalization":
        return None
    values, scales, zeros, means, variances = filter(None, node.inputs)
    if scales.role != _UNIT_SCALES:
        return None
    shifts = offsets[0] if offsets else zeros
    return _batch_normalization(values, node.attributes["epsilon"], factors, shifts, means, variances)


@exporter("MVN")
def mean_variance(context: ExportContext) -> list[Value]:
    """ONNX's own operator has no eps to set."""
    settings, values = context.settings(MVNParameter), context.bottom
    axes = range(1 if settings.across_channels else 2, values.ndim)
    top = values - values.reduce("ReduceMean", axes)
    if settings.normalize_variance:
        top /= (top * top).reduce("ReduceMean", axes).apply("Sqrt") + settings.eps
    return [top]


@exporter("Normalize")
def normalize(context: ExportContext) -> list[Value]:
    """ONNX's own operator has no eps."""
    settings, values = context.settings(NormalizeParameter), context.bottom
    squares = (values * values).reduce("ReduceSum", range(1, values.ndim) if settings.across_spatial else [1])
    return [values / (squares + settings.eps).apply("Sqrt") * per_channel(context.weights[0], values.ndim)]


@exporter("LRN")
def local_response(context: ExportContext) -> list[Value]:
    settings, values = context.settings(LRNParameter), context.bottom
    size, (batch, channels, _, _) = settings.local_size, values.shape
    window = Axis(size // 2 * 2 + 1, pad=size // 2)
    if settings.norm_region is NormRegion.WITHIN_CHANNEL:
        sums = _sums_of_squares(values, (window, window), settings.alpha / size**2, 1)
    elif settings.alpha > 0 and settings.beta > 0 and size % 2:  # runtimes take no others
        alpha, beta, k = map(float, (settings.alpha, settings.beta, settings.k))
        return [values.apply("LRN", size=size, alpha=alpha, beta=beta, bias=k)]
    else:
        planes = values.reshape(batch, 1, channels, -1)
        sums = _sums_of_squares(planes, (window, Axis(1)), settings.alpha / size, settings.k)
    return [values * sums.reshape(*values.shape) ** -settings.beta]


def _sums_of_squares(values: Value, axes: tuple[Axis, Axis], weight: float, bias: float) -> Value:
    """A depthwise convolution, which more runtimes take than a padded average."""
    graph, channels = values.graph, values.shape[1]
    filters = graph.constant(np.full((channels, 1, axes[0].kernel, axes[1].kernel), weight), "window")
    return convolved(values * values, axes, filters, graph.constant(np.full(channels, bias), "k"))
