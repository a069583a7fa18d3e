"""Changing a number by dragging it sideways."""

from copy import copy

from editor.grid.commands import GridCommands
from editor.grid.editors import initial_text
from editor.grid.row import GridRow
from editor.grid.stepping import Value, changed_values, each_moved, slid, stepped

_PIXELS_PER_STEP = 10
_CLICK_TOLERANCE = 4  # pixels that the mouse may move in a click
_MIN_SLIDER_WIDTH = 150  # a narrower slider would be too touchy
_SLOW_FACTOR = 0.2


class ValueDrag:
    """One press of the mouse on a row. On a number, moving previews values and releasing commits the last.

    A number with a usual range crosses that range in the width of its slider. Any other moves in steps.
    """

    def __init__(self, commands: GridCommands, row: GridRow, start_x: int, slider_width: int) -> None:
        self.start_x = self._last_x = start_x
        self._commands = commands
        self._row = copy(row)  # the grid's own row follows the previews
        self._slider_width = max(slider_width, _MIN_SLIDER_WIDTH)
        self._distance = 0.0
        self._initial: Value = commands.values_by_layer(row) or initial_text(row)
        self._previewed: Value | None = None

    @property
    def has_moved(self) -> bool:
        """False while the press still counts as a click."""
        return self._previewed is not None

    def move_to(self, x: int, *, slowly: bool) -> None:
        """Preview the value for this position. Raises one of `EDIT_ERRORS` if the field rejects it."""
        self._distance += (x - self._last_x) * (_SLOW_FACTOR if slowly else 1)
        self._last_x = x
        if self._row.number_field is None:
            return
        value: Value
        if isinstance(self._initial, str):
            value = self._moved(self._initial)
        else:
            value = changed_values(each_moved(self._initial, self._moved), self._initial)
        is_unchanged = value in (self._initial, {})
        if value != self._previewed and (self.has_moved or not is_unchanged):
            self._commands.preview_edits(self._row, None if is_unchanged else value)
            self._previewed = value

    def _moved(self, text: str) -> str:
        field = self._row.number_field
        assert field is not None
        if self._row.has_slider:
            is_click = not self.has_moved and abs(self._last_x - self.start_x) <= _CLICK_TOLERANCE
            return text if is_click else slid(field, text, self._distance / self._slider_width)
        steps = int(self._distance / _PIXELS_PER_STEP)
        return stepped(field, text, steps) if steps else text

    def commit(self) -> None:
        if self._previewed is not None and self._previewed != self._initial:
            self._commands.commit(self._row, self._previewed)
