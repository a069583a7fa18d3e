"""The card that magnifies a window of the input, and the output cells around the one that it gives."""

from msgspec import Struct
from msgspec.structs import replace

from compute.preview.cards import Box, Card, Scale

Place = tuple[int, int]  # row and column


class CellGrid(Struct, frozen=True, kw_only=True):
    """A part of one plane. Places and boxes count as in the whole plane, so padding can be negative."""

    rows: range  # with a step where there are too many to draw
    columns: range
    values: tuple[tuple[float | str, ...], ...]  # PADDING or OVERHANG outside the plane
    window: Box
    ringed: Place | None = None  # the winner of the window, or its centre
    unread_rows: frozenset[int] = frozenset()  # which no window reads
    unread_columns: frozenset[int] = frozenset()

    def at(self, row: int, column: int) -> float | str:
        return self.values[self.rows.index(row)][self.columns.index(column)]

    def cropped(self, height: int, width: int) -> "CellGrid":
        """No more than this many cells, with the window among them. It is kept whole if that does not fit."""
        top, left, bottom, right = self.window
        if bottom - top > height or right - left > width or max(self.rows.step, self.columns.step) > 1:
            return self
        first_row = max(bottom - height - self.rows.start, 0)
        first_column = max(right - width - self.columns.start, 0)
        down, across = slice(first_row, first_row + height), slice(first_column, first_column + width)
        values = tuple(row[across] for row in self.values[down])
        return replace(self, rows=self.rows[down], columns=self.columns[across], values=values)


class CloseUp(Card, frozen=True, kw_only=True):
    source: CellGrid
    result: CellGrid | None = None
    scale: Scale  # of both grids
    # For each row and each column of the source, that of the output which a click on it chooses.
    row_targets: tuple[int, ...]
    column_targets: tuple[int, ...]
    can_move: bool  # the output is on show as one map, with other cells to move to

    def target(self, row: int, column: int) -> Place:
        """The output cell that a click on this cell of the source chooses."""
        rows, columns = self.source.rows, self.source.columns
        return self.row_targets[rows.index(row)], self.column_targets[columns.index(column)]


class StepCell(Struct, frozen=True):
    """What a close-up's step buttons ask for: the next output cell in reading order, or the previous."""

    cells: int


class TogglePlay(Struct, frozen=True):
    """What a close-up's Play button asks for."""
