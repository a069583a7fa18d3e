"""Accuracy."""

import re

from compute.arrays import Array
from compute.engine.forward_context import ForwardContext, forward
from compute.layers.loss import class_labels, class_scores
from params.schema.declarations.loss import (
    AccuracyParameter,
)


@forward("Accuracy")
def accuracy(context: ForwardContext) -> list[Array]:
    settings, xp = context.settings(AccuracyParameter), context.xp
    context.refuse_changed(settings, "enable_simple_accuracy", "enable_last_element_only")
    scores = class_scores(context, settings.axis)
    listed: list[int | None] = [int(label) for label in re.findall(r"-?\d{1,10}", settings.ignore_labels)]
    labels, counted = class_labels(context, scores, *(listed or [settings.ignore_label]))
    # A tie counts against the true class, which is among these itself.
    as_good = (scores >= xp.take_along_axis(scores, labels, 1)).sum(1, keepdims=True)
    right = counted & (as_good <= settings.top_k)
    tops = [_share(context, right.sum(), counted.sum())]
    if len(context.layer.tops) > 1:
        of_class = labels == xp.arange(scores.shape[1])[:, None]
        tops.append(_share(context, (of_class & right).sum((0, 2)), (of_class & counted).sum((0, 2))))
    return tops


def _share(context: ForwardContext, part: Array, whole: Array) -> Array:
    return part / context.xp.maximum(whole, 1)
