"""Where the parts of a row lie, for painting them and for finding what the mouse is on."""

from enum import Enum, auto

from PySide6.QtCore import QRect

from editor.grid.row import GridRow, Role

_BUTTON_WIDTH = 18
_LINK_WIDTH = 24


class Part(Enum):
    """A part of a row, right of its name. Where two overlap, the earlier one takes the mouse."""

    RESET = auto()
    ADD = auto()
    DROP_DOWN = auto()
    LINK = auto()
    HEIGHT = auto()
    WIDTH = auto()
    VALUE = auto()


SIDES = (Part.HEIGHT, Part.WIDTH)


def parts_of(row: GridRow, line: QRect, value_left: int) -> dict[Part, QRect]:
    """The parts that a row has. A button keeps its place, whichever others come and go."""

    def span(left: int, right: int) -> QRect:
        return QRect(left, line.top(), right - left, line.height())

    parts: dict[Part, QRect] = {}
    right = line.right() - _BUTTON_WIDTH
    last_place = span(right, line.right())
    # One stray click must not take a layer's type or all of its settings.
    if row.is_set and not row.is_section and (row.is_element or not row.is_wiring):
        parts[Part.RESET] = last_place
    if row.role is Role.LIST and row.is_wiring:
        parts[Part.ADD] = last_place
    elif row.role is Role.LIST and not row.sides:
        parts[Part.ADD] = span(right - _BUTTON_WIDTH, right)
        right -= _BUTTON_WIDTH
    elif row.is_section or row.role in (Role.HEADING, Role.DERIVED):
        right = line.right()
    if row.has_drop_down:
        parts[Part.DROP_DOWN] = span(right - _BUTTON_WIDTH, right)
    if row.sides:
        link_left = (value_left + right - _LINK_WIDTH) // 2
        parts[Part.LINK] = span(link_left, link_left + _LINK_WIDTH)
        parts[Part.HEIGHT] = span(value_left, link_left)
        parts[Part.WIDTH] = span(link_left + _LINK_WIDTH, right)
    parts[Part.VALUE] = span(value_left, right)
    return parts
