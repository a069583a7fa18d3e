"""What an arrow key or a drag does to a number, keeping the way it is spelt."""

from decimal import Decimal, InvalidOperation

from params.schema.fields import Field, Kind
from params.schema.values import read_value
from params.syntax.literals import BadLiteral

ValuesByLayer = dict[int, str]  # by layer, where the selected layers differ in one field
Value = str | ValuesByLayer

_TENTH = Decimal("0.1")
_MAX_EXPONENT = 30


def stepped(field: Field, text: str, steps: int) -> str:
    """`text` moved by `steps`, stopping at the ends of the field's range."""
    low = 0 if field.minimum is None and field.type_name.startswith("uint") else field.minimum
    if (value := _number(field, text)) is None:
        return f"{low or 0:g}"
    if not value.is_finite() or (value and abs(value.adjusted()) > _MAX_EXPONENT):
        return text
    start, direction = value, 1 if steps > 0 else -1
    for _ in range(abs(steps)):
        moved = (
            value + direction * int(field.step or 1) if field.kind is Kind.INT else _next(value, direction)
        )
        if (low is not None and moved < low and direction < 0) or (
            field.maximum is not None and moved > field.maximum and direction > 0
        ):
            break
        value = moved
    if value == start:
        return text
    if "e" in text.lower() and field.kind is Kind.FLOAT and value:
        return f"{value.normalize():e}".replace("e+", "e")
    return f"{value:f}"


def each_stepped(field: Field, values: ValuesByLayer, steps: int) -> ValuesByLayer:
    """Each layer's value moved by `steps`. A layer that has no number to start from is left as it is."""
    moved = {
        text: stepped(field, text, steps) for text in set(values.values()) if _number(field, text) is not None
    }
    return {layer: moved.get(text, text) for layer, text in values.items()}


def changed_values(values: ValuesByLayer, start: ValuesByLayer) -> ValuesByLayer:
    """The values that differ from `start`. The others are not written, so that a default stays unset."""
    return {layer: text for layer, text in values.items() if text != start[layer]}


def _number(field: Field, text: str) -> Decimal | None:
    try:
        return Decimal(read_value(field, text) if field.kind is Kind.INT else text.rstrip("fF"))
    except (BadLiteral, InvalidOperation, IndexError):
        return None


def _next(value: Decimal, direction: int) -> Decimal:
    """Ordinary numbers move by their last digit. Small ones go 8, 9, 10, 20, so a drag spans decades."""
    if value and abs(value) < _TENTH:
        value = value.normalize()
        unit = Decimal(1).scaleb(int(value.as_tuple().exponent))
        shrinks_to_nothing = abs(value) == unit and (direction > 0) != (value > 0)
        return (value + direction * (unit / 10 if shrinks_to_nothing else unit)).normalize()
    unit = min(Decimal(1).scaleb(int(value.as_tuple().exponent)), _TENTH if abs(value) < 10 else Decimal(1))
    return value + direction * unit
