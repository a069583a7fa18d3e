"""Fillers for the blobs that have none, where Caffe's zeros would make a preview show nothing.

Weights are drawn so that the values keep their size from layer to layer. Biases are zero.
"""

from collections.abc import Callable
from math import prod, sqrt

from compute.arrays import Sizes
from compute.registry import Hook
from params.net.geometry import convolution_axes
from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.schema.declarations.dense import InnerProductParameter
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.kernel import ConvolutionParameter
from params.schema.declarations.recurrent import RecurrentParameter

_ZEROS, _ONES = FillerParameter(), FillerParameter(value=1.0)

# Given a blob's slot and shape, how many products are summed for one output; 0 for a blob that is added.
# Without it, the first blob is a matrix or filter with its outputs on axis 0, and the others are biases.
fan_in = Hook[Callable[[Layer, int, Sizes], float]]()
# Which blob `bias_filler` fills, where it is not the second.
bias_position = Hook[Callable[[Layer], int]]()


def default_filler(snapshot: Snapshot, index: int, slot: int, shape: Sizes) -> FillerParameter:
    layer = snapshot.layers[index]
    if layer.traits.holds_statistics:
        return _ONES if slot in (1, 2) else _ZEROS  # a variance of 1, counted once
    inputs = (fan_in.of(layer) or _usual_fan_in)(layer, slot, shape)
    if not inputs:
        return _ZEROS
    bound = sqrt(3 * _gain(snapshot, index) / inputs)
    return FillerParameter(type="uniform", min=-bound, max=bound)


def bias_slot(layer: Layer) -> int:
    hook = bias_position.of(layer)
    return hook(layer) if hook else 1


def _gain(snapshot: Snapshot, index: int) -> float:
    """The variance that a layer's weights need, which the first layer after it with a `weight_gain` sets."""
    while readers := snapshot.wiring.readers.get(index):
        index = readers[0][0]
        if (gain := snapshot.layers[index].traits.weight_gain) is not None:
            return gain
    return 1.0


def _usual_fan_in(layer: Layer, slot: int, shape: Sizes) -> float:
    return 0 if slot else prod(shape[1:])


@fan_in("LSTM", "RNN")
def _recurrent_fan_in(layer: Layer, slot: int, shape: Sizes) -> float:
    if len(shape) > 2:
        return layer.settings(RecurrentParameter).num_output
    return shape[1] if len(shape) == 2 else 0


@fan_in("Bias", "Scale")
def _no_fan_in(layer: Layer, slot: int, shape: Sizes) -> float:
    return 0


@fan_in("Embed", "Parameter")
def _lookup_fan_in(layer: Layer, slot: int, shape: Sizes) -> float:
    return 0 if slot else 1


@fan_in("Deconvolution")
def _deconvolution_fan_in(layer: Layer, slot: int, shape: Sizes) -> float:
    if slot:
        return 0
    settings = layer.settings(ConvolutionParameter)
    strides = prod(axis.stride for axis in convolution_axes(settings, len(shape) - 2))
    return shape[0] / settings.group * max(prod(shape[2:]) / strides, 1)


@fan_in("InnerProduct")
def _inner_product_fan_in(layer: Layer, slot: int, shape: Sizes) -> float:
    if slot == 0 and layer.settings(InnerProductParameter).transpose:
        return shape[0]
    return _usual_fan_in(layer, slot, shape)


@bias_position("Scale")
def _scale_bias_position(layer: Layer) -> int:
    """A second bottom replaces the learned scale, which leaves the bias first."""
    return 0 if len(layer.bottoms) > 1 else 1
