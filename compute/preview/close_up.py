"""The card that magnifies a window of the input, and the output cells around the one that it gives."""

from msgspec import Struct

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


class CloseUp(Card, frozen=True, kw_only=True):
    source: CellGrid
    result: CellGrid | None = None
    scale: Scale  # of both grids
    # For each row and each column of the source, that of the output which a click on it chooses.
    row_targets: tuple[int, ...]
    column_targets: tuple[int, ...]
    can_move: bool  # the output is on show as one map, with other cells to move to


class StepCell(Struct, frozen=True):
    """What a close-up's step buttons ask for: the next output cell in reading order, or the previous."""

    cells: int


class TogglePlay(Struct, frozen=True):
    """What a close-up's Play button asks for."""
