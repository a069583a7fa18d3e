"""Sizes that have two forms: one field for a square, such as `pad`, or a pair such as `pad_h` and `pad_w`."""

from functools import cache

from msgspec import Struct

from params.schema.fields import Field, Message


class Window(Struct, frozen=True):
    """The three fields of one size in one dialect."""

    square: Field
    height: Field
    width: Field
    per_axis: bool  # `square` can also list one value for each axis


def window_of(message: Message, field: Field) -> Window | None:
    """The size that a field is one of the forms of, if any."""
    return _windows(message).get(field)


@cache
def _windows(message: Message) -> dict[Field, Window]:
    found: dict[Field, Window] = {}
    for square in message.fields:
        if sides := square.sides:
            height, width = message.by_attribute.get(sides.height), message.by_attribute.get(sides.width)
            if height and width:
                window = Window(square, height, width, sides.per_axis and square.repeated)
                found |= dict.fromkeys((square, height, width), window)
    return found
