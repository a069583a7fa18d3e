"""Accuracy and DetectionEvaluate."""

from params.net.rules.loss import check_class_labels
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape
from params.schema.declarations.detection import (
    DetectionEvaluateParameter,
)
from params.schema.declarations.loss import (
    AccuracyParameter,
)


@shape_rule("Accuracy")
def accuracy(context: ShapeContext) -> list[Shape]:
    settings = context.settings(AccuracyParameter)
    context.receptive_field = None
    if context.bottoms[0] is None:
        return [(), (None,)]
    classes = check_class_labels(context, settings.axis)
    if classes and settings.top_k > classes:
        context.error(
            "top-k",
            f"top_k is {settings.top_k}, but {context.describe(0)} has only {classes} classes.",
            ".top_k",
        )
    return [(), (classes,)]


@shape_rule("DetectionEvaluate")
def detection_evaluate(context: ShapeContext) -> list[Shape]:
    context.positive(context.settings(DetectionEvaluateParameter).num_classes, ".num_classes")
    context.receptive_field = None
    return [(1, 1, None, 5)]
