"""MyCaffe's own losses."""

import numpy as np

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.layers.functions import softmax
from compute.layers.loss import class_labels, class_scores, normalized_loss
from params.schema.declarations.activation import SoftmaxParameter
from params.schema.declarations.loss import LossParameter
from params.schema.declarations.mycaffe.loss import (
    NLLLossParameter,
    QuantileLossParameter,
    TripletLossParameter,
    TVLossParameter,
)


@forward("NLLLoss")
def likelihood_loss(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(LossParameter), context.xp
    if len(context.layer.tops) > 1:
        context.refuse("MyCaffe never fills its second top")
    logarithms = class_scores(context, context.settings(NLLLossParameter).axis)
    labels, valid = class_labels(context, logarithms, settings.ignore_label)
    losses = xp.where(valid, xp.take_along_axis(logarithms, labels, 1), 0)
    # MyCaffe sums the magnitudes, so a logarithm above 0 counts as one below.
    return [normalized_loss(context, xp.abs(losses), valid) * settings.loss_scale]


@forward("SoftmaxCrossEntropy2Loss")
def cross_entropy_loss(context: ForwardContext) -> list[Array]:
    """The second top has the logarithm of each label's probability, at that label's place."""
    settings, xp = context.settings(SoftmaxParameter), context.xp
    context.refuse_changed(settings, "algorithm", "algorithm_train")
    scores = class_scores(context, settings.axis)
    if scores.shape[2] > 1:
        context.refuse("MyCaffe computes it rightly only where the classes lie along the last axis")
    labels, valid = class_labels(context, scores, context.settings(LossParameter).ignore_label)
    logarithms = xp.where(valid, xp.log(xp.take_along_axis(softmax(xp, scores), labels, 1)), 0)
    at_labels = xp.where(labels == xp.arange(scores.shape[1])[:, None], logarithms, 0)
    return [normalized_loss(context, -logarithms, valid), at_labels]


@forward("TripletLoss")
def triplet_loss(context: ForwardContext) -> list[Array]:
    anchors, positives, negatives = (bottom.reshape(len(bottom), -1) for bottom in context.bottoms[:3])
    lead = ((anchors - positives) ** 2).sum(1) - ((anchors - negatives) ** 2).sum(1)
    return [context.xp.maximum(lead + context.settings(TripletLossParameter).alpha, 0).mean() / 2]


@forward("TVLoss")
def total_variation_loss(context: ForwardContext) -> list[Array]:
    image, corner = context.bottom, context.bottom[..., :-1, :-1]
    squares = (corner - image[..., :-1, 1:]) ** 2 + (corner - image[..., 1:, :-1]) ** 2
    return [context.xp.power(squares, context.settings(TVLossParameter).beta / 2).sum()]


@forward("QuantileLoss")
def quantile_loss(context: ForwardContext) -> list[Array]:
    """The second top has each step's risk: its losses against the size of all the targets."""
    xp, targets = context.xp, context.bottoms[1]
    quantiles = context.device.to_device(
        np.array(context.settings(QuantileLossParameter).desired_quantile, np.float32)
    )
    if context.bottom.size != targets.size * len(quantiles):
        context.refuse(f"{context.layer.bottoms[0]} must hold {len(quantiles)} values for each target")
    errors = targets.reshape(-1, 1) - context.bottom.reshape(-1, len(quantiles))
    losses = xp.maximum(quantiles * errors, (quantiles - 1) * errors).sum(1).reshape(len(targets), -1)
    return [losses.mean(), 2 * losses.sum(0) / xp.abs(targets).sum()]
