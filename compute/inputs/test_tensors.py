"""Test tensors that suit the layer that reads them: a pattern for data, valid values for labels."""

from collections.abc import Sequence

import numpy as np

import compute.inputs.layers  # noqa: F401 (registers the hooks)
from compute.arrays import HostArray, Sizes
from compute.inputs.hooks import (
    SCORE_RANGE,
    UNIT_RANGE,
    VALID_VALUES,
    BottomContext,
    Range,
    ValidValues,
    input_range,
)
from compute.inputs.mixing import mixed
from compute.inputs.options import Pattern, TestPattern
from compute.inputs.patterns import unit_pattern
from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.net.wiring import Port


def range_for(layer: Layer) -> Range:
    """The range of test values in which a layer's effect is easy to see."""
    if hook := input_range.of(layer):
        return hook(layer)
    traits = layer.traits
    if traits.test_range:
        return traits.test_range
    if traits.is_activation or traits.is_loss or traits.is_metric or traits.gives_probabilities:
        return SCORE_RANGE
    return UNIT_RANGE


def amplified(value_range: Range, test_pattern: TestPattern) -> Range:
    """The range at the amplitude that the user chose, if any."""
    low, high = value_range
    if test_pattern.amplitude is None or not (reach := max(abs(low), abs(high))):
        return value_range
    return low / reach * test_pattern.amplitude, high / reach * test_pattern.amplitude


def picture_tensor(picture: HostArray, shape: Sizes, value_range: Range) -> HostArray:
    """A photo's pixels, from 0 to 255, mixed into a tensor of any shape within a range."""
    low, high = value_range
    return np.asarray(mixed(picture.round(), shape) * np.float32((high - low) / 255) + np.float32(low))


def pattern_tensor(test_pattern: TestPattern, shape: Sizes, value_range: Range, slot: int = 0) -> HostArray:
    """A test pattern within a range. It varies with `slot`, so that the bottoms of one layer differ."""
    low, high = amplified(value_range, test_pattern)
    values = unit_pattern(test_pattern.pattern, shape, test_pattern.seed + slot)
    if test_pattern.pattern is Pattern.IMPULSE:
        low = max(low, 0)  # the background of an impulse is zero
    values *= np.float32(high - low)
    values += np.float32(low)
    if not (slot and shape):
        return values
    mirrored = values[..., ::-1] if slot % 2 else values
    shift = slot // 2 * max(shape[-1] // 5, 1)
    return np.ascontiguousarray(np.roll(mirrored, shift, -1))


def valid_values_tensor(layer: Layer, slot: int, shapes: Sequence[Sizes], seed: int = 0) -> HostArray:
    """Valid labels, indices or flags for a bottom that needs them. `shapes` are those of all the bottoms."""
    registered = _registered(layer, slot)
    assert registered is not None
    values = registered.make(BottomContext(layer, shapes[slot], shapes, np.random.default_rng(seed)))
    return np.asarray(values, np.float32).reshape(shapes[slot])


def default_shape(layer: Layer, slot: int, first: Sizes) -> Sizes | None:
    """A shape for labels or flags that the net gives none. `first` is the first bottom's shape."""
    registered = _registered(layer, slot)
    return registered.default_shape(first) if registered else None


def needs_valid_values(layer: Layer, slot: int) -> bool:
    """Whether a bottom holds labels, indices or flags rather than data."""
    return _registered(layer, slot) is not None


def reader_needing_valid_values(snapshot: Snapshot, top: Port) -> Port | None:
    """The bottom that reads a top as labels, indices or flags, perhaps after a change of shape."""
    waiting = snapshot.wiring.readers_of(top)
    for index, slot in waiting:
        layer = snapshot.layers[index]
        if needs_valid_values(layer, slot):
            return index, slot
        if layer.traits.keeps_values:
            waiting += snapshot.wiring.readers.get(index, ())
    return None


def _registered(layer: Layer, slot: int) -> ValidValues | None:
    from_end = slot - len(layer.bottoms)
    return VALID_VALUES.get((layer.type_name, slot)) or VALID_VALUES.get((layer.type_name, from_end))
