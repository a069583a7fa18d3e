"""What a layer type can say about its test inputs. The functions are in `compute.inputs.layers`."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from compute.arrays import HostArray, Sizes
from compute.registry import Hook
from params.net.layer import Layer

Range = tuple[float, float]
PIXEL_RANGE: Range = (0, 255)
UNIT_RANGE: Range = (-1, 1)
SCORE_RANGE: Range = (-4, 4)  # wide enough to show where an activation saturates


class BottomContext(Struct, frozen=True):
    """The bottom that valid values are wanted for."""

    layer: Layer
    shape: Sizes
    bottom_shapes: Sequence[Sizes]  # of all the layer's bottoms
    random: np.random.Generator

    def integers_below(self, limit: int) -> ArrayLike:
        return self.random.integers(max(limit, 1), size=self.shape)


MakeValues = Callable[[BottomContext], ArrayLike]


class ValidValues(Struct, frozen=True):
    make: MakeValues
    default_shape: Callable[[Sizes], Sizes]


# The range of test values that shows a layer's effect, where it depends on the settings. A fixed range is the
# type's `test_range`.
input_range = Hook[Callable[[Layer], Range]]()
# Whether the layer treats each channel by itself and keeps its units, so that it can take a colour picture.
channelwise = Hook[Callable[[Layer], bool]]()
# The axis of the steps in a sequence layer's bottom, where it is not 0 or set by `batch_first`.
step_axis = Hook[Callable[[Layer], int]]()
# Whether a sequence layer has its steps and streams together along axis 0, and so no axis of streams.
stacks_streams = Hook[Callable[[Layer], bool]]()
# How many values the settings expect along a bottom's last axis, given that bottom's position.
row_width = Hook[Callable[[Layer, int], int]]()
# For a data layer: the values of a top, given its position and shape, if no data decide them; or else None.
fixed_values = Hook[Callable[[int, Sizes], HostArray | None]]()
# What a user must know about every result of the layer.
result_note = Hook[Callable[[Layer], str]]()
VALID_VALUES: dict[tuple[str, int], ValidValues] = {}  # by type and bottom


def label_shape(scores: Sizes) -> Sizes:
    """One label for each item and position: the shape of the scores without their class axis."""
    return *scores[:1], *scores[2:]


def valid_values(
    *type_names: str, bottom: int, default_shape: Callable[[Sizes], Sizes] = label_shape
) -> Callable[[MakeValues], MakeValues]:
    """Register the test values of a bottom that holds labels, indices or flags, where a pattern is invalid.

    A `bottom` of −1 is the last. Where the net gives it no shape, `default_shape` derives one from the first
    bottom's.
    """

    def register(make: MakeValues) -> MakeValues:
        for name in type_names:
            VALID_VALUES[name, bottom] = ValidValues(make, default_shape)
        return make

    return register
