"""Test inputs for activations."""

from compute.inputs.hooks import SCORE_RANGE, Range, input_range
from params.net.layer import Layer


@input_range("Log", "Power")
def positive_range(layer: Layer) -> Range:
    return 0.05, 4


@input_range("ReLU6")
def range_past_six(layer: Layer) -> Range:
    return -8, 8


@input_range("Softmax", "Dropout")
def score_range(layer: Layer) -> Range:
    return SCORE_RANGE
