"""Test tensors that suit their reader: a telling range for data, valid values for labels and indices."""

from collections.abc import Callable, Sequence
from math import isqrt, prod, sqrt

import numpy as np
from numpy.typing import ArrayLike

from compute.arrays import HostArray
from compute.inputs.options import Pattern, TestPattern
from compute.inputs.patterns import unit_pattern
from params.net.layer import Layer
from params.schema.declarations.activation import SoftmaxParameter
from params.schema.declarations.dense import EmbedParameter
from params.schema.declarations.loss import AccuracyParameter, InfogainLossParameter
from params.schema.declarations.lrn import LRNParameter
from params.schema.declarations.recurrent import RecurrentParameter
from params.schema.declarations.resizing import PSROIPoolingParameter, ROIPoolingParameter
from params.schema.layer_type import Family

Sizes = tuple[int, ...]
Range = tuple[float, float]
PIXELS: Range = (0, 255)
UNIT: Range = (-1, 1)
_Role = Callable[[Layer, Sequence[Sizes], Sizes, np.random.Generator], ArrayLike]


def telling_range(layer: Layer) -> Range:
    """The values on which a layer's effect is plain."""
    family = layer.type.family if layer.type else Family.OTHER
    if layer.type_name == "LRN":
        lrn = layer.settings(LRNParameter)
        # The sum of squares must rival k: pixels do that for AlexNet's alpha, and 2.55 for Caffe's default.
        ratio = lrn.k / lrn.alpha if lrn.alpha > 0 and lrn.k > 0 else 1e4
        return 0, 255 * 10.0 ** round(np.log10(sqrt(min(max(ratio, 1e-8), 1e16))) - 2)
    if layer.type_name in ("Log", "Power"):
        return 0.05, 4
    if family is Family.POOLING:
        return PIXELS
    if layer.type_name == "ReLU6":
        return -8, 8
    wide = family in (Family.ACTIVATION, Family.LOSS, Family.METRIC) or layer.type_name == "Softmax"
    return (-4, 4) if wide else UNIT


def signal_tensor(signal: TestPattern, shape: Sizes, natural: Range, slot: int = 0) -> HostArray:
    """`slot` tells a layer's bottoms apart."""
    low, high = natural
    if signal.amplitude is not None and (reach := max(abs(low), abs(high))):
        low, high = low / reach * signal.amplitude, high / reach * signal.amplitude
    values = unit_pattern(signal.pattern, shape, signal.seed + slot)
    if signal.pattern is Pattern.IMPULSE:
        low = max(low, 0)  # an impulse stands on nothing
    values *= np.float32(high - low)
    values += np.float32(low)
    return np.ascontiguousarray(values[..., ::-1]) if slot % 2 and shape else values


def meaningful_tensor(layer: Layer, slot: int, shapes: Sequence[Sizes], seed: int = 0) -> HostArray:
    """Values for a bottom that `has_meaning`."""
    role = _role(layer, slot)
    assert role is not None
    values = role(layer, shapes, shapes[slot], np.random.default_rng(seed))
    return np.asarray(values, np.float32).reshape(shapes[slot])


def stand_in_shape(layer: Layer, slot: int, first: Sizes) -> Sizes | None:
    """For labels or flags whose number of axes is not known. `first` is the first bottom's shape."""
    role = _role(layer, slot)
    if role is _regions:
        return 4, 5
    if role is _cont:
        return first[:2]
    if role in (_FLAGS, _unpooling_mask) and slot == 1:
        return first
    return (*first[:1], *first[2:]) if role and slot else None


def has_meaning(layer: Layer, slot: int) -> bool:
    """Whether a bottom holds labels, indices or flags rather than data."""
    return _role(layer, slot) is not None


def _role(layer: Layer, slot: int) -> _Role | None:
    return _ROLES.get((layer.type_name, slot)) or _ROLES.get((layer.type_name, slot - len(layer.bottoms)))


def _below(limit: Callable[[Layer, Sizes], int]) -> _Role:
    """Whole numbers below a limit that follows from the layer and its first bottom."""
    return lambda layer, shapes, shape, random: random.integers(max(limit(layer, shapes[0]), 1), size=shape)


def _cont(layer: Layer, shapes: Sequence[Sizes], shape: Sizes, random: np.random.Generator) -> ArrayLike:
    cont = np.ones(shapes[0][:2])
    (cont.T if layer.settings(RecurrentParameter).batch_first else cont)[0] = 0
    return np.resize(cont, shape)  # MyCaffe lets it have any shape


def _probabilities(
    layer: Layer, shapes: Sequence[Sizes], shape: Sizes, random: np.random.Generator
) -> ArrayLike:
    return random.dirichlet(np.ones(prod(shape[1:])), shape[0])


def _regions(layer: Layer, shapes: Sequence[Sizes], shape: Sizes, random: np.random.Generator) -> ArrayLike:
    height, width = shapes[0][-2:]
    near, far = random.uniform(0, 0.3, (shape[0], 2)), random.uniform(0.7, 1, (shape[0], 2))
    corners = np.hstack([near, far]) * [width - 1, height - 1, width - 1, height - 1]
    scale = (
        layer.settings(ROIPoolingParameter)
        if layer.type_name == "ROIPooling"
        else layer.settings(PSROIPoolingParameter)
    ).spatial_scale or 1
    return np.resize(np.hstack([np.zeros((shape[0], 1)), np.floor(corners / scale)]), shape)


def _unpooling_mask(
    layer: Layer, shapes: Sequence[Sizes], shape: Sizes, random: np.random.Generator
) -> ArrayLike:
    """The first cell of each 2×2 window."""
    row, column = np.ogrid[: shape[-2], : shape[-1]]
    return np.broadcast_to(4 * row * shape[-1] + 2 * column, shape).copy()


_FLAGS = _below(lambda layer, first: 2)
_FLAT_CLASSES = _below(lambda layer, scores: prod(scores[1:]))
# By type and bottom; −1 is the last bottom.
_ROLES: dict[tuple[str, int], _Role] = {
    ("SoftmaxWithLoss", 1): _below(lambda layer, scores: scores[layer.settings(SoftmaxParameter).axis]),
    ("Accuracy", 1): _below(lambda layer, scores: scores[layer.settings(AccuracyParameter).axis]),
    ("InfogainLoss", 1): _below(lambda layer, scores: scores[layer.settings(InfogainLossParameter).axis]),
    ("InfogainLoss", 2): lambda layer, shapes, shape, random: np.resize(np.eye(isqrt(prod(shape))), shape),
    ("HingeLoss", 1): _FLAT_CLASSES,
    ("MultinomialLogisticLoss", 0): _probabilities,
    ("MultinomialLogisticLoss", 1): _FLAT_CLASSES,
    ("SigmoidCrossEntropyLoss", 1): _FLAGS,
    ("ContrastiveLoss", 2): _FLAGS,
    ("Filter", -1): lambda layer, shapes, shape, random: np.arange(prod(shape)) % 2 == 0,
    ("Embed", 0): _below(lambda layer, first: layer.settings(EmbedParameter).input_dim or 1),
    ("BatchReindex", 1): _below(lambda layer, first: first[0]),
    ("LSTM", 1): _cont,
    ("RNN", 1): _cont,
    ("LSTMUnit", 2): lambda layer, shapes, shape, random: np.ones(shape),
    ("ROIPooling", 1): _regions,
    ("PSROIPooling", 1): _regions,
    ("Upsample", 1): _unpooling_mask,
    ("Debug", 1): _below(lambda layer, first: 10),
}
