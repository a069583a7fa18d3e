"""Accuracy."""

import re

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.layers.loss import bottom_as, class_labels, class_scores
from params.schema.declarations.loss import AccuracyParameter


def ignored_labels(context: ForwardContext) -> list[int | None]:
    """MyCaffe's list of them, of which Accuracy heeds only the first, or else Caffe's one."""
    settings = context.settings(AccuracyParameter)
    listed = re.findall(r"-?\d{1,10}", settings.ignore_labels)
    return [int(label) for label in listed] if listed else [settings.ignore_label]


@forward("Accuracy")
def accuracy(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(AccuracyParameter), context.xp
    holds_labels = (
        context.mycaffe and settings.axis == 0 and context.bottom.shape[:1] == (context.bottom.size,)
    )
    if holds_labels and not settings.enable_simple_accuracy:  # MyCaffe compares them directly
        return [(abs(context.bottom - bottom_as(context, 1, context.bottom.shape)) < 1e-5).mean()]
    scores = class_scores(context, settings.axis)
    if settings.enable_simple_accuracy:
        return [_simple_accuracy(context, scores)]
    labels, valid = class_labels(context, scores, ignored_labels(context)[0])
    # The best class has rank 1. As in Caffe, a tie counts against the true class.
    rank = (scores >= xp.take_along_axis(scores, labels, 1)).sum(1, keepdims=True)
    correct = valid & (rank <= settings.top_k)
    tops = [_fraction(context, correct.sum(), valid.sum())]
    if len(context.layer.tops) > 1:
        of_class = labels == xp.arange(scores.shape[1])[:, None]
        tops.append(_fraction(context, (of_class & correct).sum((0, 2)), (of_class & valid).sum((0, 2))))
    return tops


def _simple_accuracy(context: ForwardContext, scores: Array) -> Array:
    """MyCaffe's GPU form: the first of the best classes wins."""
    context.refuse_changed(context.settings(AccuracyParameter), "enable_last_element_only")
    if scores.shape[2] > 1:
        context.refuse("with enable_simple_accuracy, the classes must lie along the last axis")
    labels, valid = class_labels(context, scores, ignored_labels(context)[0])
    return _fraction(context, (valid & (scores.argmax(1)[:, None] == labels)).sum(), valid.sum())


def _fraction(context: ForwardContext, part: Array, whole: Array) -> Array:
    return part / context.xp.maximum(whole, 1)
