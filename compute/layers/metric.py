"""Accuracy."""

import re

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.layers.loss import class_labels, class_scores
from params.schema.declarations.loss import (
    AccuracyParameter,
)


@forward("Accuracy")
def accuracy(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(AccuracyParameter), context.xp
    context.refuse_changed(settings, "enable_simple_accuracy", "enable_last_element_only")
    scores = class_scores(context, settings.axis)
    ignored: list[int | None] = [int(label) for label in re.findall(r"-?\d{1,10}", settings.ignore_labels)]
    labels, valid = class_labels(context, scores, *(ignored or [settings.ignore_label]))
    # The best class has rank 1. As in Caffe, a tie counts against the true class.
    rank = (scores >= xp.take_along_axis(scores, labels, 1)).sum(1, keepdims=True)
    correct = valid & (rank <= settings.top_k)
    tops = [_fraction(context, correct.sum(), valid.sum())]
    if len(context.layer.tops) > 1:
        of_class = labels == xp.arange(scores.shape[1])[:, None]
        tops.append(_fraction(context, (of_class & correct).sum((0, 2)), (of_class & valid).sum((0, 2))))
    return tops


def _fraction(context: ForwardContext, part: Array, whole: Array) -> Array:
    return part / context.xp.maximum(whole, 1)
