"""Test inputs for accuracy layers."""

from math import prod

from numpy.typing import ArrayLike

from compute.inputs.hooks import BottomContext, valid_values
from params.schema.declarations.loss import AccuracyParameter


@valid_values("Accuracy", bottom=1)
def accuracy_labels(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(bottom.bottom_shapes[0][bottom.layer.settings(AccuracyParameter).axis])


@valid_values("AccuracyDecode", bottom=1)
def decoded_labels(bottom: BottomContext) -> ArrayLike:
    return bottom.integers_below(prod(bottom.bottom_shapes[0][1:]))
