"""What an arrow key or a drag does to a number, keeping the way it is spelt."""

import math
from collections.abc import Callable
from decimal import Decimal, InvalidOperation

from params.schema.fields import Field, Kind
from params.schema.markers import Scale
from params.schema.reference import NOT_SET
from params.schema.scales import position_of, value_at
from params.schema.values import read_value
from params.syntax.literals import BadLiteral

ValuesByLayer = dict[int, str]  # by layer, where the selected layers differ in one field
Value = str | ValuesByLayer

_TENTH = Decimal("0.1")
_MAX_EXPONENT = 30


def stepped(field: Field, text: str, steps: int) -> str:
    """Each number of `text` moved by `steps`, stopping at the ends of the field's range."""
    if ", " in text:
        return ", ".join(stepped(field, word, steps) for word in text.split(", "))
    low = 0 if field.minimum is None and field.type_name.startswith("uint") else field.minimum
    if (value := _number(field, text)) is None:
        return text or f"{low or 0:g}"
    if not value.is_finite() or (value and abs(value.adjusted()) > _MAX_EXPONENT):
        return text
    start, direction = value, 1 if steps > 0 else -1
    for _ in range(abs(steps)):
        moved = _next(field, value, direction)
        too_low = (low is not None and moved < low) or _loses_its_sign(field, value, moved)
        too_high = field.maximum is not None and moved > field.maximum
        if too_low if direction < 0 else too_high:
            break
        value = moved
    return text if value == start else _spelt_like(text, field, value)


def slid(field: Field, text: str, distance: float) -> str:
    """`text` moved along the field's usual range, whose length is 1, and rounded.

    It stops at the ends of the range or, if it began beyond one, where it began.
    """
    usual = field.usual
    assert usual is not None
    if ", " in text:
        return ", ".join(slid(field, word, distance) for word in text.split(", "))
    number = _number(field, text)
    value = usual.low if number is None else float(number)
    if not math.isfinite(value):
        return text
    start = position_of(usual, value)
    position = min(max(start + distance, min(start, 0)), max(start, 1))
    if position == start:
        return text
    moved = value_at(field, position)
    if number is not None and (moved - value) * distance <= 0:  # rounding must not move it backwards
        return text
    return _spelt_like(text, field, Decimal(f"{moved:.12g}"))


def slider_position(field: Field, text: str) -> float:
    """How much of a field's slider a value fills, from 0 to 1."""
    assert field.usual is not None
    number = _number(field, text)
    if number is None or not number.is_finite():
        return 0.0
    return min(max(position_of(field.usual, float(number)), 0.0), 1.0)


def each_moved(values: ValuesByLayer, move: Callable[[str], str]) -> ValuesByLayer:
    """Each layer's value, moved. A layer that has no number to start from is left as it is."""
    moved = {text: move(text) for text in set(values.values()) if text not in ("", NOT_SET)}
    return {layer: moved.get(text, text) for layer, text in values.items()}


def changed_values(values: ValuesByLayer, start: ValuesByLayer) -> ValuesByLayer:
    """The values that differ from `start`. The others are not written, so that a default stays unset."""
    return {layer: text for layer, text in values.items() if text != start[layer]}


def _number(field: Field, text: str) -> Decimal | None:
    try:
        return Decimal(read_value(field, text) if field.kind is Kind.INT else text.rstrip("fF"))
    except (BadLiteral, InvalidOperation, IndexError):
        return None


def _spelt_like(text: str, field: Field, value: Decimal) -> str:
    if "e" in text.lower() and field.kind is Kind.FLOAT and value:
        return f"{value.normalize():e}".replace("e+", "e").removesuffix("e0")
    return f"{value:f}"


def _loses_its_sign(field: Field, value: Decimal, moved: Decimal) -> bool:
    """Whether a step takes a number whose usual range is positive to zero, or one that starts at 0 below."""
    if field.usual is None or field.usual.low < 0 or value < 0:
        return False
    return moved <= 0 if field.usual.low > 0 else moved < 0


def _next(field: Field, value: Decimal, direction: int) -> Decimal:
    if field.kind is Kind.FLOAT and field.step:
        return value + direction * Decimal(str(field.step))
    if field.kind is Kind.FLOAT:
        return _next_fraction(value, direction)
    unit = int(field.step or 1)
    if field.usual and field.usual.scale is Scale.LOG:  # 200000 iterations go to 210000, not 200001
        unit = 10 ** max((value + min(direction, 0)).adjusted() - 1, 0)
    return value + direction * unit


def _next_fraction(value: Decimal, direction: int) -> Decimal:
    """Ordinary numbers move by their last digit. Small ones go 8, 9, 10, 20, so a drag spans decades."""
    if value and abs(value) < _TENTH:
        value = value.normalize()
        unit = Decimal(1).scaleb(int(value.as_tuple().exponent))
        shrinks_to_nothing = abs(value) == unit and (direction > 0) != (value > 0)
        return (value + direction * (unit / 10 if shrinks_to_nothing else unit)).normalize()
    unit = min(Decimal(1).scaleb(int(value.as_tuple().exponent)), _TENTH if abs(value) < 10 else Decimal(1))
    return value + direction * unit
