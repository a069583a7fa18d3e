"""Where a number lies in its field's usual range, and which round number lies at a place in it."""

import math

from params.schema.fields import Field, Kind
from params.schema.markers import Scale, Usual

_LINEAR_STEPS = 100  # about this many round numbers lie in a linear range
_STEPS_PER_OCTAVE = 8


def position_of(usual: Usual, value: float) -> float:
    """0 at the low end of the range and 1 at the high end; a value outside it lies beyond those."""
    if usual.scale is Scale.LINEAR:
        return (value - usual.low) / (usual.high - usual.low)
    return math.log(value / usual.low) / math.log(usual.high / usual.low) if value > 0 else 0.0


def value_at(field: Field, position: float) -> float:
    """The round number nearest to a position in the field's usual range."""
    usual = field.usual
    assert usual is not None, f"{field.key} has no usual range"
    origin = 0.0
    if usual.scale is Scale.LINEAR:
        value = usual.low + position * (usual.high - usual.low)
        unit = field.step or 10 ** math.floor(math.log10(2 * (usual.high - usual.low) / _LINEAR_STEPS))
        if field.kind is Kind.INT:
            origin = usual.low  # a step of 2 from 1 gives the odd numbers
    else:
        value = usual.low * (usual.high / usual.low) ** position
        if usual.scale is Scale.BINARY:
            unit = 2 ** math.floor(math.log2(value)) / _STEPS_PER_OCTAVE
        else:
            decade = 10.0 ** math.floor(math.log10(value))
            unit = decade / 10 if value < 2 * decade else decade / 2
    if field.kind is Kind.INT:
        unit = max(round(unit), 1)
    return float(f"{origin + round((value - origin) / unit) * unit:.12g}")
