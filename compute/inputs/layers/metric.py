"""Test inputs for accuracy layers."""

from numpy.typing import ArrayLike

from compute.inputs.hooks import SCORE_RANGE, BottomContext, Range, input_range, valid_values
from params.net.layer import Layer
from params.schema.declarations.loss import AccuracyParameter


@input_range("Accuracy")
def score_range(layer: Layer) -> Range:
    return SCORE_RANGE


@valid_values("Accuracy", bottom=1)
def accuracy_labels(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(bottom.bottom_shapes[0][bottom.layer.settings(AccuracyParameter).axis])
