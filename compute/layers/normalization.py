"""Layers that standardise, scale or shift their input."""

from math import prod

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.fusion import Stage, fusable
from compute.layers.functions import align_to_axis, fold_around_axis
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


@forward("BatchNorm")
def batch_norm(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(BatchNormParameter), context.xp
    values = fold_around_axis(context.bottom, 1)
    if _uses_stored_statistics(context):
        mean, variance, count = context.weights[:3]
        if not holds_averages(settings, context.dialect):
            count = count[:1]  # MyCaffe's blob has a value for each channel, and uses the first
            factor = xp.where(count == 0, count, 1 / count)
            mean, variance = mean * factor, variance * factor
        top = values - mean[:, None]
    else:
        top = values - _channel_means(values)[:, None]
        context.check_cancelled()
        variance = _channel_means(top * top)
    context.check_cancelled()
    top /= xp.sqrt(variance + batch_norm_eps(settings, context.dialect))[:, None]
    if len(context.weights) > BATCH_NORM_STATISTICS:
        top *= context.weights[3][:, None]
        top += context.weights[4][:, None]
    return [top]


def _uses_stored_statistics(context: ForwardContext) -> bool:
    return uses_global_stats(context.settings(BatchNormParameter), context.training)


@fusable("BatchNorm")
def batch_norm_stage(context: ForwardContext) -> Stage | None:
    return Stage.AFFINE if _uses_stored_statistics(context) else None


def _channel_means(values: Array) -> Array:
    return values.mean(2).mean(0)  # in two steps, since NumPy sums accurately only along the last axis


@forward("BN")
def bn(context: ForwardContext) -> list[Array]:
    settings, values = context.settings(BNParameter), fold_around_axis(context.bottom, 1)
    scales, shifts, *statistics = (blob.reshape(-1, 1) for blob in context.weights)
    is_segnets = not bn_stores_statistics(context.layer)
    if is_segnets and settings.bn_mode is BNMode.INFERENCE:
        return [values * scales + shifts]
    if _bn_measures_batch(context):
        top = values - _channel_means(values)[:, None]
        context.check_cancelled()
        variances = _channel_means(top * top)[:, None]
    else:
        means, variances = statistics
        top = values - means
    context.check_cancelled()
    top *= scales / context.xp.sqrt(variances + (SEGNET_EPS if is_segnets else settings.eps))
    top += shifts
    return [top]


def _bn_measures_batch(context: ForwardContext) -> bool:
    settings = context.settings(BNParameter)
    if bn_stores_statistics(context.layer):
        return context.training and not settings.frozen
    return settings.bn_mode is not BNMode.INFERENCE


@fusable("BN")
def bn_stage(context: ForwardContext) -> Stage | None:
    return None if _bn_measures_batch(context) else Stage.AFFINE


@forward("L2Norm")
def l2_norm(context: ForwardContext) -> list[Array]:
    items = context.bottom.reshape(prod(context.bottom.shape[:1]), -1)
    lengths = context.xp.sqrt((items * items).sum(1, keepdims=True))
    context.check_cancelled()
    return [items / context.xp.where(lengths == 0, lengths + 1, lengths)]


@forward("Bias")
def bias(context: ForwardContext) -> list[Array]:
    offsets = [*context.bottoms, *context.weights][1]
    return [
        context.bottom + align_to_axis(offsets, context.bottom.ndim, context.settings(BiasParameter).axis)
    ]


@forward("Scale")
def scale(context: ForwardContext) -> list[Array]:
    axis = context.settings(ScaleParameter).axis
    factors, *offsets = (
        align_to_axis(blob, context.bottom.ndim, axis) for blob in (*context.bottoms[1:], *context.weights)
    )
    top = context.bottom * factors
    if offsets:
        top += offsets[0]
    return [top]


@fusable("Scale", "Bias")
def scale_stage(context: ForwardContext) -> Stage | None:
    block = ScaleParameter if context.layer.type_name == "Scale" else BiasParameter
    shape = context.top_shape()
    is_by_channel = context.settings(block).axis % len(shape) == 1 and context.outcome.weights
    return Stage.AFFINE if is_by_channel and set(context.outcome.weights or ()) == {shape[1:2]} else None


@forward("MVN")
def mean_variance(context: ForwardContext) -> list[Array]:
    settings = context.settings(MVNParameter)
    values = context.bottom.reshape(prod(context.bottom.shape[: 1 if settings.across_channels else 2]), -1)
    top = values - values.mean(1, keepdims=True)
    if settings.normalize_variance:
        context.check_cancelled()
        top /= context.xp.sqrt((top * top).mean(1, keepdims=True)) + settings.eps
    return [top]


@forward("Normalize")
def normalize(context: ForwardContext) -> list[Array]:
    settings = context.settings(NormalizeParameter)
    values = fold_around_axis(context.bottom, 1)
    squares = (values * values).sum((1, 2) if settings.across_spatial else 1, keepdims=True)
    context.check_cancelled()
    top = values / context.xp.sqrt(squares + settings.eps)
    top *= align_to_axis(context.weights[0], values.ndim)
    return [top]


@forward("LRN", replayable=True)
def local_response(context: ForwardContext) -> list[Array]:
    settings, kernels = context.settings(LRNParameter), context.device.kernels
    if settings.norm_region is NormRegion.WITHIN_CHANNEL:
        return [kernels.lrn_within(context.bottom, settings.local_size, settings.alpha, settings.beta)]
    return [
        kernels.lrn_across(context.bottom, settings.local_size, settings.alpha, settings.beta, settings.k)
    ]
