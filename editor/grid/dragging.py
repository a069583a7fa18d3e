"""Changing a number by dragging it sideways."""

from editor.grid.commands import GridCommands
from editor.grid.editors import initial_text
from editor.grid.row import GridRow
from editor.grid.stepping import Value, changed_values, each_stepped, stepped

_PIXELS_PER_STEP = 10


class ValueDrag:
    """One press of the mouse on a row. On a number, moving previews values and releasing commits the last."""

    def __init__(self, commands: GridCommands, row: GridRow, start_x: int) -> None:
        self.start_x = start_x
        self._commands = commands
        self._row = row
        self._initial: Value = commands.values_by_layer(row) or initial_text(row)
        self._previewed: Value | None = None

    @property
    def has_moved(self) -> bool:
        """False while the press still counts as a click."""
        return self._previewed is not None

    def move_to(self, x: int) -> None:
        """Preview the value for this position. Raises one of `EDIT_ERRORS` if the field rejects it."""
        field = self._row.number_field
        steps = int((x - self.start_x) / _PIXELS_PER_STEP)
        if field is None or not (steps or self.has_moved):
            return
        value: Value
        if isinstance(self._initial, str):
            value = stepped(field, self._initial, steps) if steps else self._initial
        else:
            value = changed_values(each_stepped(field, self._initial, steps), self._initial)
        if value != self._previewed:
            self._commands.preview_edits(self._row, None if value == self._initial else value)
            self._previewed = value

    def commit(self) -> None:
        if self._previewed is not None and self._previewed != self._initial:
            self._commands.commit(self._row, self._previewed)
