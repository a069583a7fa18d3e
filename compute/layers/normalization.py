"""Layers that standardise, scale or shift their input."""

from math import prod

from compute.arrays import Array
from compute.layers.functions import around, lined_up
from compute.step import Step, forward
from params.net.rules.learned import scales_and_shifts
from params.schema.declarations.normalization import (
    BatchNormParameter,
    BiasParameter,
    MVNParameter,
    NormalizeParameter,
    ScaleParameter,
)


@forward("BatchNorm")
def batch_norm(step: Step) -> list[Array]:
    settings, xp = step.settings(BatchNormParameter), step.xp
    values = around(step.bottom, 1)
    if not step.training if settings.use_global_stats is None else settings.use_global_stats:
        mean, variance, count = step.weights[:3]
        # Caffe stores sums and their count. cuDNN keeps the averages themselves.
        if not (step.mycaffe and settings.use_cudnn(step.dialect)):
            share = xp.where(count == 0, count, 1 / count)
            mean, variance = mean * share, variance * share
        top = values - mean[:, None]
    else:
        top = values - _channel_means(values)[:, None]
        step.check_cancelled()
        variance = _channel_means(top * top)
    step.check_cancelled()
    top /= xp.sqrt(variance + settings.eps)[:, None]
    if scales_and_shifts(settings, step.dialect):
        top *= step.weights[3][:, None]
        top += step.weights[4][:, None]
    return [top]


def _channel_means(values: Array) -> Array:
    return values.mean(2).mean(0)  # in two steps, since NumPy sums accurately only along the last axis


@forward("Bias")
def bias(step: Step) -> list[Array]:
    offsets = [*step.bottoms, *step.weights][1]
    return [step.bottom + lined_up(offsets, step.bottom.ndim, step.settings(BiasParameter).axis)]


@forward("Scale")
def scale(step: Step) -> list[Array]:
    axis = step.settings(ScaleParameter).axis
    factors, *offsets = (
        lined_up(blob, step.bottom.ndim, axis) for blob in (*step.bottoms[1:], *step.weights)
    )
    top = step.bottom * factors
    if offsets:
        top += offsets[0]
    return [top]


@forward("MVN")
def mean_variance(step: Step) -> list[Array]:
    settings = step.settings(MVNParameter)
    values = step.bottom.reshape(prod(step.bottom.shape[: 1 if settings.across_channels else 2]), -1)
    top = values - values.mean(1, keepdims=True)
    if settings.normalize_variance:
        step.check_cancelled()
        top /= step.xp.sqrt((top * top).mean(1, keepdims=True)) + settings.eps
    return [top]


@forward("Normalize")
def normalize(step: Step) -> list[Array]:
    settings = step.settings(NormalizeParameter)
    values = around(step.bottom, 1)
    squares = (values * values).sum((1, 2) if settings.across_spatial else 1, keepdims=True)
    step.check_cancelled()
    top = values / step.xp.sqrt(squares + settings.eps)
    top *= lined_up(step.weights[0], values.ndim)
    return [top]


@forward("Axpy")
def axpy(step: Step) -> list[Array]:
    factors, scaled, added = (around(bottom, 1) for bottom in step.bottoms)
    return [factors * scaled + added]
